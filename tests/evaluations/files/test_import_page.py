from playwright.sync_api import expect

from tenants.operators.roles import Role
from tests.support.running import scenario


def choose(page, label, name, text):
    page.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    )


def test_a_promptfoo_config_is_previewed_and_then_imported_as_a_draft(open_page, admin, api, build):
    build.agent(name="shop")
    page = open_page(admin, "suites/import")
    choose(page, "File", "c.yaml", "description: Moved\nprompts: ['<b>{{q}}</b>']\ntests: file://t.csv\n")
    expect(page.locator(".notice.warn")).to_contain_text("t.csv")
    choose(page, "Files that it refers to", "t.csv", "q;__expected\nHi;fn:true\nBye;icontains:bye\n")
    expect(page.get_by_role("row", name="t.csv, row 2")).to_contain_text("scripts are never run")
    expect(page.get_by_role("cell", name="<b>Hi</b>")).to_be_visible()
    expect(page.get_by_role("cell", name="Contains text: “bye”")).to_be_visible()
    expect(page.get_by_role("button", name="Import as a draft")).to_be_disabled()
    page.get_by_label("shop").check()
    expect(page.get_by_role("button", name="Import as a draft")).to_be_enabled()
    assert admin.list("/evaluations") == []
    page.get_by_role("button", name="Import as a draft").click()
    page.wait_for_url("**/versions/1")
    (suite,) = admin.list("/evaluations")
    assert (suite["name"], len(suite["scenarios"]), api.list("/evaluations")) == ("Moved", 2, [])


def test_a_wrong_file_shows_its_line_and_a_replacement_shows_what_changes(open_page, admin, build, suites):
    suite = suites.make(build.agent(), scenario("Hi"))
    page = open_page(admin, f"suites/import?suite={suite['id']}")
    choose(page, "File", "s.yaml", "scenarios:\n- title: A\n  step: []\n")
    expect(page.locator("#preview")).to_contain_text("s.yaml, line 3: Unknown field")
    choose(page, "File", "s.csv", "input\nOne\nTwo\n")
    expect(page.locator("#preview")).to_contain_text("2 added, 0 changed, 1 removed")


def test_a_viewer_cannot_open_the_page(api):
    viewer = api.as_operator(Role.VIEWER)
    assert viewer.client.get(f"/o/{api.tenant_id}/suites/import").status_code == 403
