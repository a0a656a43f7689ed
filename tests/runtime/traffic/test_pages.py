import gzip
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from runtime.conversations import services
from runtime.traffic import imports, lines, uploads
from runtime.traffic.models import Upload, UploadPart
from tenants.operators.roles import Role
from tenants.work import RELEASED
from tests.support.pages import accessibility_faults, send, show
from tests.support.running import scenario, work
from tests.support.spans import order_trace
from tests.support.traffic import assistant, jsonl, line, load, only_thread, send_spans, tool_use, user

MARKUP = "<img src=x onerror=alert(1)>"


def upload(operator, name, content, **options):
    return send(operator, "imports", file=SimpleUploadedFile(name, content), **options)


def found(operator, query):
    return sorted(re.findall(r">Topic (\w+)<", show(operator, f"conversations?{query}")))


def test_an_upload_shows_its_progress_and_the_lines_that_it_refused(api, admin, open_page):
    page = open_page(admin, "imports")
    assert accessibility_faults(page) == []
    content = jsonl(line("a", user(MARKUP)), b"{broken", line("b"))
    page.get_by_label("File").set_input_files(
        {"name": "chats.jsonl", "mimeType": "text/plain", "buffer": content}
    )
    page.get_by_role("button", name="Import").click()
    expect(page.locator("main")).to_contain_text("You can leave this page")
    work()
    expect(page.get_by_role("row").last).to_contain_text(re.compile(r"2\s*Not JSON"))
    assert page.locator(".tile strong").all_inner_texts() == ["2", "0", "1"]
    assert (page.locator("[hx-trigger^=every]").count(), accessibility_faults(page)) == (0, [])
    page.get_by_role("link", name="See the conversations").click()
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator(".message.user")).to_contain_text(MARKUP)
    assert not UploadPart.objects.exists()


def test_an_upload_may_be_gzip_and_a_bad_or_large_one_leaves_nothing(api, admin, monkeypatch):
    assert "valid gzip" in upload(admin, "a.jsonl.gz", gzip.compress(jsonl(line()))[:-9], expect=422).text
    with monkeypatch.context() as patch:
        patch.setattr(uploads, "MAX_UPLOAD_BYTES", 10)
        assert "more than 2 GiB" in upload(admin, "a.jsonl", jsonl(line()), expect=422).text
    assert "no conversation" in upload(admin, "a.jsonl", b"\n", expect=422).text
    assert not Upload.objects.exists()
    upload(api.as_operator(Role.VIEWER), "a.jsonl", jsonl(line()), expect=403)
    upload(admin, "a.jsonl.gz", gzip.compress(jsonl(line())))
    work()
    assert only_thread(api)["external_id"] == "c-1"


def test_an_interrupted_upload_goes_on_where_it_was(api, admin, monkeypatch):
    monkeypatch.setattr(lines, "BATCH_LINES", 2)
    upload(admin, "a.jsonl", jsonl(line("a"), b"?", line("b"), b"?"))
    take = imports.Importer.take

    def fail_halfway(self, first, batch):
        take(self, first, batch)
        if first > 1:
            raise OperationalError

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(imports.Importer, "take", fail_halfway)
        uploads.uploads_work()
    Upload.objects.update(**RELEASED)
    uploads.uploads_work()
    done = Upload.objects.get()
    assert (done.status, done.imported, done.skipped, done.done) == ("partial", 2, 0, done.size)
    assert [error["line"] for error in done.errors] == [2, 4]


@pytest.mark.parametrize("common", [1, 2])
def test_conversations_are_filtered(api, admin, build, suites, monkeypatch, common):
    monkeypatch.setattr(services, "COMMON", common)
    load(
        api,
        line(1, user("Topic a"), *tool_use("refund", "Error: no"), started_at="2026-03-01T23:59:59Z"),
        line(2, user("Topic b"), subject_id="u/1", agent="billing", started_at="2026-03-02T00:00:00Z"),
    )
    send_spans(api, order_trace(question="Topic c"))
    suites.run(suites.make(build.agent(), scenario("Topic d")))
    billing = next(agent["id"] for agent in api.list("/agents") if agent["name"] == "billing")
    expected = {
        "agent=&tool=": "abc",
        f"agent={billing}": "b",
        "outcome=tool_error": "a",
        "tool=find_order": "c",
        "person=u%2F1": "b",
        "until=2026-03-01": "a",
        "since=2026-03-02&until=2026-03-02": "b",
        "source=otlp": "c",
        "source=runs": "d",
        "tool=refund&person=u%2F1": "",
    }
    assert {query: "".join(found(admin, query)) for query in expected} == expected
    assert "No conversations match" in show(admin, "conversations?tool=%00")
    show(admin, "conversations?since=soon", expect=422)


def test_a_conversation_shows_its_trace_takes_a_rating_and_its_person_can_be_erased(api, admin, open_page):
    send_spans(api, order_trace(tool_error="The depot is closed", **{"user.id": "u-1"}))
    page = open_page(admin, "conversations")
    assert accessibility_faults(page) == []
    page.get_by_role("link", name="Where is order 7?").click()
    expect(page.locator(".message.tool")).to_contain_text("The depot is closed")
    page.locator("summary", has_text="Trace").click()
    expect(page.locator(".span")).to_have_count(4)
    page.get_by_text("Rate this turn").click()
    page.get_by_label("Comment").fill("It guessed")
    assert accessibility_faults(page) == []
    page.get_by_role("button", name="Bad").click()
    expect(page.get_by_text("Change the rating")).to_be_visible()
    (turn,) = only_thread(api)["responses"]
    assert (turn["rating"], turn["feedback_comment"]) == ("down", "It guessed")
    page.get_by_role("link", name="Erase this person").click()
    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_text("The person has been erased.")).to_be_visible()
    assert api.list("/threads") == []


def test_a_turns_id_leads_to_its_place_in_a_long_conversation(api, admin):
    load(api, line("a", *(user(f"Topic {number}") for number in range(60))))
    turn = only_thread(api)["responses"][55]
    landing = admin.client.get(f"/o/{api.tenant_id}/conversations/{turn['id']}", follow=True)
    assert landing.redirect_chain[0][0].endswith(f"#{turn['id']}")
    assert (f'id="{turn["id"]}"' in landing.text, "Topic 49<" in landing.text) == (True, False)


def test_another_organisation_sees_nothing_and_a_viewer_rates_nothing(api, admin, outsider):
    send_spans(api, order_trace())
    upload(admin, "a.jsonl", jsonl(line()))
    thread, stranger = only_thread(api), outsider.as_operator()
    turn = thread["responses"][0]["id"]
    for path in (thread["id"], turn, f"{turn}/spans"):
        show(stranger, f"conversations/{path}", expect=404)
    show(stranger, f"imports/{Upload.objects.get().id}", expect=404)
    assert "No conversations yet" in show(stranger, "conversations")
    send(stranger, f"conversations/{turn}/feedback", expect=404, rating="up")
    send(api.as_operator(Role.VIEWER), f"conversations/{turn}/feedback", expect=403, rating="up")


def test_pages_take_as_many_queries_for_many_rows_as_for_one(api, admin):
    def queries():
        paths = ("conversations", f"conversations/{api.list('/threads')[-1]['id']}")
        with CaptureQueriesContext(connection) as captured:
            for path in paths:
                show(admin, path)
        return len(captured)

    load(api, line("a"))
    queries()
    few = queries()
    load(api, line("a", *[user("Hello"), assistant("Hi")] * 9), *(line(n, agent=f"a{n}") for n in range(9)))
    assert queries() == few
