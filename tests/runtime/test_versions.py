"""The one versioning mechanism, through the routes of each kind that uses it."""

import pytest

from tenants.operators.roles import Role
from tests.support.clients import at_once

SKILL = "---\nname: sample\ndescription: A sample\n---\n"


class Kind:
    """Writes a text of one word a line into the content of a kind, and reads it back."""

    def __init__(self, route, build):
        self.route = route
        self.fixed = {"model": build.model()} if route == "agents" else {}
        if route == "evaluations":
            self.fixed = {"agents": [build.agent()["id"]]}

    def content(self, words):
        text = "\n".join(words.split())
        scenario = {"id": "evs_1", "title": "One", "steps": [{"id": "evt_1", "input": text}]}
        return (
            self.fixed
            | {
                "agents": {"instructions": text},
                "prompts": {"template": text},
                "skills": {"skill_md": SKILL + text},
                "evaluations": {"scenarios": [scenario]},
            }[self.route]
        )

    def words(self, shown):
        if self.route == "evaluations":
            return " ".join(shown["scenarios"][0]["steps"][0]["input"].split())
        text = shown.get("instructions") or shown.get("template") or shown["skill_md"]
        return " ".join(text.removeprefix(SKILL).split())

    def make(self, who):
        content = {name: value for name, value in self.content("new").items() if name != "scenarios"}
        self.path = f"/{self.route}/{who.post(f'/{self.route}', {'name': 'sample', **content})['id']}"

    def write(self, who, words, **options):
        return who.post(f"{self.path}/versions", self.content(words), **options)

    def publish(self, who, number, expect=200, **body):
        return who.post(f"{self.path}/versions/{number}/publish", body, expect=expect)

    def latest(self, who):
        shown = who.get(self.path)
        return shown["version"], self.words(shown)

    def history(self, who):
        return {each["version"]: each["status"] for each in who.list(f"{self.path}/versions")}


@pytest.fixture(params=["agents", "prompts", "skills", "evaluations"])
def unmade(request, build):
    return Kind(request.param, build)


@pytest.fixture
def kind(api, unmade):
    """Published at version 2."""
    unmade.make(api)
    unmade.write(api, "a b c")
    return unmade


def test_a_draft_is_unseen_by_keys_until_an_administrator_publishes_it(api, admin, kind):
    editor = api.as_operator(Role.EDITOR)
    draft = kind.write(editor, "A b c")
    assert (draft["version"], draft["status"], draft["base_version"]) == (3, "draft", 2)
    assert (kind.latest(api), kind.history(api)) == ((2, "a b c"), {1: "published", 2: "published"})
    for method, route in [("GET", ""), ("DELETE", ""), ("POST", "/restore"), ("POST", "/publish")]:
        api.call(method, f"{kind.path}/versions/3{route}", {}, expect=404)
    kind.publish(editor, 3, expect=403)
    kind.publish(admin, 3)
    assert kind.latest(api) == (3, "A b c")


def test_an_object_with_only_drafts_does_not_exist_for_a_key_and_goes_with_its_last_draft(api, admin, unmade):
    unmade.make(admin)
    assert api.list(f"/{unmade.route}") == [] != admin.list(f"/{unmade.route}")
    api.get(unmade.path, expect=404)
    admin.delete(f"{unmade.path}/versions/1")
    admin.get(unmade.path, expect=404)


def test_drafts_that_do_not_touch_are_merged_under_a_new_number(api, admin, kind):
    kind.write(admin, "A b c")
    kind.write(api.as_operator(), "a b c d")
    kind.write(api, "a B c")
    assert [kind.publish(admin, number)["version"] for number in (4, 3)] == [6, 7]
    assert kind.latest(api) == (7, "A B c d")
    assert kind.history(admin) == dict.fromkeys([1, 2, 5, 6, 7], "published")


@pytest.mark.parametrize(("prefer", "words"), [("draft", "mine b c d"), ("published", "theirs b c d")])
def test_a_conflict_publishes_nothing_until_a_side_is_chosen(api, admin, kind, prefer, words):
    kind.write(admin, "mine b c")
    kind.write(api, "theirs b c d")
    kind.publish(admin, 3, expect=409)
    assert (kind.latest(api), kind.history(admin)[3]) == ((4, "theirs b c d"), "draft")
    kind.publish(admin, 3, prefer=prefer)
    assert kind.latest(api) == (5, words)


def test_an_earlier_version_is_restored_as_a_new_one(api, admin, kind):
    kind.write(api, "later")
    assert admin.post(f"{kind.path}/versions/2/restore", expect=201)["status"] == "draft"
    assert kind.latest(api) == (3, "later")
    api.post(f"{kind.path}/versions/2/restore", expect=201)
    assert kind.latest(api) == (5, "a b c")


def test_a_discarded_draft_is_gone_with_its_number_and_a_published_version_stays(api, admin, kind):
    kind.write(admin, "drafted")
    admin.delete(f"{kind.path}/versions/3", expect=204)
    admin.delete(f"{kind.path}/versions/2", expect=409)
    kind.publish(admin, 2, expect=409)
    kind.write(api, "later")
    assert kind.history(admin) == dict.fromkeys([1, 2, 4], "published")
    assert kind.words(api.get(f"{kind.path}/versions/2")) == "a b c"


def test_writers_at_once_get_a_number_each_and_the_highest_is_the_latest(api, kind):
    keys = [api.with_key() for _ in range(6)]
    written = dict(at_once(6, lambda n: (kind.write(keys[n], f"text{n}")["version"], f"text{n}")))
    assert (sorted(written), kind.latest(api)) == ([3, 4, 5, 6, 7, 8], (8, written[8]))
    kind.write(api, "stale", headers={"If-Match": "7"}, expect=409)


def test_a_page_of_large_versions_is_cut_short_and_the_cursor_leads_to_the_rest(api, kind, monkeypatch):
    monkeypatch.setattr("runtime.versions.api.MAX_PAGE_BYTES", 10_000)
    for size in (6000, 6001, 20_000, 1):
        kind.write(api, "x" * size)
    assert [each["version"] for each in api.get(f"{kind.path}/versions")["data"]] == [1, 2, 3]
    assert list(kind.history(api)) == [1, 2, 3, 4, 5, 6]


def test_a_page_of_objects_counts_the_drafts_that_it_shows(api, admin, monkeypatch):
    monkeypatch.setattr("runtime.versions.api.MAX_PAGE_BYTES", 10_000)
    for name in "ab":
        made = admin.post("/prompts", {"name": name, "template": "old"})
        admin.post(f"/prompts/{made['id']}/versions", {"template": name * 6000})
    assert len(admin.get("/prompts")["data"]) == 1
    assert [each["template"][0] for each in admin.list("/prompts")] == ["b", "a"]


@pytest.mark.parametrize("route", ["prompts", "skills"])
def test_an_agent_is_not_published_before_what_it_pins(api, admin, build, route):
    pinned, agent = Kind(route, build), build.agent()
    pinned.make(admin)
    pin = {"id": pinned.path.split("/")[-1], "version": 1}
    content = {"prompt": pin} if route == "prompts" else {"skills": [pin]}
    api.patch(f"/agents/{agent['id']}", content, expect=422)
    admin.patch(f"/agents/{agent['id']}", content)
    admin.post(f"/agents/{agent['id']}/versions/2/publish", {}, expect=422)
    pinned.publish(admin, 1)
    admin.post(f"/agents/{agent['id']}/versions/2/publish", {})
