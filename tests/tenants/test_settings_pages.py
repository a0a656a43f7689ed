import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.clients import Api
from tests.support.pages import secret_in, send, show

EVERYTHING = {f"policy__{kind}": "*" for kind in ("agents", "models", "tools", "prompts", "skills")}


def test_a_key_made_on_the_page_works_and_is_not_shown_again(admin):
    policy = EVERYTHING | {"policy__agents": "shop-*\r\n\r\n help ", "policy__tools": ""}
    made = send(
        admin, "keys/new", 201, name="ci", capabilities=["management"], monthly_cost_cap_eur="2.5", **policy
    )
    secret = secret_in(made)
    key = Api(admin.tenant_id, secret=secret).list("/keys")[0]
    assert [key["policy"][kind] for kind in ("agents", "tools", "models")] == [["shop-*", "help"], [], None]
    assert "no-store" in made["Cache-Control"]
    assert secret not in show(admin, "keys") + show(admin, f"keys/{key['id']}")


def test_a_refusal_stands_beside_its_field_and_keeps_what_was_typed(admin):
    response = send(
        admin, "keys/new", 422, name="<b>kept</b>", monthly_cost_cap_eur="-1", policy__agents="x" * 201
    )
    assert set(response.context["form"].errors) == {"monthly_cost_cap_eur", "policy__agents"}
    assert "&lt;b&gt;kept" in response.text


def test_a_refusal_reaches_htmx_as_a_toast_and_a_redirect_as_a_whole_page(api, admin):
    post, htmx = admin.client.post, {"HX-Request": "true"}
    assert "There is no key" in post(f"/o/{api.tenant_id}/keys/x/delete", headers=htmx)["HX-Trigger"]
    assert post(f"/o/{api.tenant_id}/keys/{api.key_id}/delete", headers=htmx)["HX-Redirect"].endswith("/keys")


def test_subject_rules_are_added_changed_and_removed_one_at_a_time(api, admin):
    send(admin, "settings/rules/new", when='team = payroll\nlevel = 3\ncode = "7"', allow__agents="hr")
    send(admin, "settings/rules/new", when="", allow__agents="*")
    first, second = re.findall(r'settings/rules/([0-9a-f]{16})"', show(admin, "settings/rules"))
    assert api.get("/organisation")["subject_rules"][0]["when"] == {
        "team": "payroll",
        "level": 3,
        "code": "7",
    }
    send(admin, f"settings/rules/{first}/delete")
    assert "in the meantime" in send(admin, f"settings/rules/{first}", 422, when="team = it").text
    send(admin, f"settings/rules/{second}", 422, when="team")
    send(admin, f"settings/rules/{second}", when="team = it")
    assert [rule["when"] for rule in api.get("/organisation")["subject_rules"]] == [{"team": "it"}]


def test_settings_and_a_childs_limits_are_saved(api, admin):
    send(admin, "settings", name="Renamed", retention_days=30)
    send(
        admin,
        "settings/organisations/new",
        name="Child",
        capabilities=["agents"],
        monthly_cost_cap_eur=3,
        **EVERYTHING,
    )
    organisation, (child,) = api.get("/organisation"), api.list("/organisations")
    assert (organisation["retention_days"], organisation["tracing_enabled"]) == (30, False)
    assert (child["capabilities"], child["monthly_cost_cap_eur"]) == (["agents"], 3)


def test_more_rows_take_no_more_queries(api, admin):
    def grow():
        api.with_key(monthly_cost_cap_eur=1)
        api.post("/organisations", {"name": "Child"})
        api.as_operator().post("/webhooks", {"url": "http://127.0.0.1/never-called"})

    def queries():
        with CaptureQueriesContext(connection) as captured:
            for path in ("", "keys", "members", "usage", "audit", "webhooks", "settings/organisations"):
                show(admin, path)
        return len(captured)

    grow()
    few = queries()
    for _ in range(3):
        grow()
    assert queries() == few


def test_pages_allow_no_inline_code_and_no_framing(admin):
    policy = admin.client.get(f"/o/{admin.tenant_id}/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
