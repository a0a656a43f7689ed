import html
import re

from tests.support.pages import send, show
from tests.support.planting import path


def opened(operator, proposal):
    return show(operator, f"proposals/{proposal['id']}")


def fields(page):
    """What a browser would send of the proposal's form, untouched."""
    areas = re.findall(r'<textarea name="(\w+)"[^>]*>\n(.*?)</textarea>', page, re.S)
    boxes = re.findall(r'name="(keep__\d+)"', page)
    seen = re.search(r'name="seen" value="(\w+)"', page)[1]
    return {name: html.unescape(text) for name, text in areas} | dict.fromkeys(boxes, "on") | {"seen": seen}


def act(operator, proposal, do, expect=302, page=None, **typed):
    sent = fields(page or opened(operator, proposal)) | typed
    given = {name: value for name, value in sent.items() if value is not None}
    return send(operator, f"proposals/{proposal['id']}", expect, do=do, **given)


def test_the_inbox_lists_by_impact_and_opens_the_largest(admin, desk):
    desk.plant(key="small", impact=1)
    desk.propose(key="large", impact=90)
    page = show(admin, "proposals")
    assert re.findall(r'clamp">The tool (\w+)', page) == ["large", "small"]
    assert re.search(r'id="proposal-title"[^>]*>The tool large', page)
    assert "<ins>Ask for the order number first.</ins>" in page
    assert "Calls that failed" in page and "30%" in page
    assert f"conversations/{desk.turn['id']}" in page


def test_an_edited_change_is_applied_with_its_note_and_leads_to_the_draft(admin, desk):
    proposal = desk.propose()
    act(admin, proposal, "apply", change__instructions_addition="One.\r\nTwo.", note="Shorter")
    assert admin.get(f"/agents/{desk.agent['id']}/versions/2")["instructions"] == "Be brief.\n\nOne.\nTwo."
    assert admin.get(path(proposal))["note"] == "Shorter"
    page = opened(admin, proposal)
    assert f"agents/{desk.agent['id']}/versions/2" in page and "Review and publish" in page
