import html

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runtime.tools.models import Tool
from tenants.operators.roles import Role
from tests.support.clients import Api
from tests.support.forms import fill, made_id, opened
from tests.support.model_server import raw
from tests.support.pages import send, show

KEY = "canary-key-123456"
SKILL = "---\nname: refunds\ndescription: How to refund\n---\nAsk for the order."


def tried(admin, agent_id, expect=200, version=1, **fields):
    return html.unescape(send(admin, f"agents/{agent_id}/try?version={version}", expect, **fields).text)


def latest(admin, kind, id):
    return admin.list(f"/{kind}/{id}/versions")[-1]


def test_an_external_agent_is_connected_tried_and_published(api, admin, server):
    url = server.route("/chat", lambda request: {"answer": f"Re: {request.body['message']}"})
    agent_id = made_id(
        fill(admin, "agents/new?kind=http", name="shop", endpoint__url=url, endpoint__api_key=KEY)
    )
    assert api.list("/agents") == []
    assert "Re: Hello" in tried(admin, agent_id, input="Hello")
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    send(admin, f"agents/{agent_id}/versions/1/publish")
    assert api.get(f"/agents/{agent_id}")["endpoint"]["answer_path"] == "answer"
    assert api.list("/threads") == []
    for page in ("", "/edit", "/versions/1", "/versions/1?whole"):
        assert KEY not in show(admin, f"agents/{agent_id}{page}")


def test_a_failed_try_shows_the_exchange_without_credentials(admin, build, server):
    url = server.route("/chat", lambda request: raw(401, {"seen": dict(request.headers)}))
    secrets = {"api_key": KEY, "headers": {"X-Team": "canary-team-123456"}}
    agent = build.agent(endpoint={"protocol": "openai", "url": url, **secrets})
    page = tried(admin, agent["id"], input="<b>Hi</b>")
    assert f"POST {url}" in page
    assert "HTTP 401" in page
    assert "Authorization: [redacted]" in page
    assert "canary" not in page
    assert "<b>" not in send(admin, f"agents/{agent['id']}/try", 200, input="<b>Hi</b>").text


def test_a_wrong_answer_path_is_met_with_the_paths_that_exist(admin, build, server):
    url = server.route("/chat", lambda _: {"id": "1", "out put": [{"text": "first"}, {"text": "The answer"}]})
    agent = build.agent(endpoint={"protocol": "http", "url": url, "request": {}, "answer_path": "answer"})
    assert '<code>"out put"[-1].text</code>' in tried(admin, agent["id"], input="Hi")


def test_credentials_are_kept_replaced_and_removed(admin, build, server):
    url = server.route("/chat", lambda _: "ok")
    endpoint = {"protocol": "http", "url": url, "request": {}, "api_key": KEY, "headers": {"X-Team": "a"}}
    agent = build.agent(endpoint=endpoint)

    def headers_after(**changes):
        fill(admin, f"agents/{agent['id']}/edit", **changes)
        tried(admin, agent["id"], version=2, input="Hi")
        return [server.requests[-1].headers.get(name) for name in ("Authorization", "X-Team")]

    assert headers_after(purpose="Sells") == [f"Bearer {KEY}", "a"]
    assert headers_after(endpoint__headers="X-Team: b") == [f"Bearer {KEY}", "b"]
    moved = fill(admin, f"agents/{agent['id']}/edit", 422, endpoint__url="https://other.example.com")
    assert "The address has changed" in moved.text
    assert headers_after(endpoint__api_key_removed="on") == [None, "b"]


@pytest.fixture
def whole(api, build):
    """An agent that uses every field, in an order that is not the page's."""
    variables = {"properties": {"tier": {"type": "string", "enum": ["a", "b"]}}, "required": ["tier"]}
    prompt = api.post("/prompts", {"name": "base", "template": "\nTier {{tier}}", "variables": variables})
    skills = [
        api.post("/skills", {"name": name, "skill_md": SKILL.replace("refunds", name)}) for name in ("z", "a")
    ]
    return build.agent(
        purpose="Sells",
        instructions="One\nTwo\n",
        prompt={"id": prompt["id"]},
        tools=[build.tool("z_tool"), build.tool("a_tool")],
        skills=[{"id": skill["id"]} for skill in skills],
        memory_store=api.post("/memory-stores", {"name": "notes"})["id"],
        live_checks=[{"kind": "matches_pattern", "pattern": " x\ny ", "max_match": 9}],
        tool_search=True,
    )


def test_saving_an_untouched_form_changes_nothing(api, admin, build, whole):
    rich = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}, "s": {"enum": ["a, b"]}}}
    endpoint = {"protocol": "http", "url": "https://a.example.com/{{n}}", "request": [], "variables": rich}
    external = build.agent(endpoint=endpoint | {"api_key": KEY}, tools=["b", "a"])
    prompt = api.post("/prompts", {"name": "rich", "template": "{{n}}", "variables": rich})
    rows = [("agents", whole), ("agents", external), ("prompts", prompt), ("skills", whole["skills"][0])]
    for kind, row in [*rows, ("prompts", whole["prompt"])]:
        show(admin, f"{kind}/{row['id']}")
        fill(admin, f"{kind}/{row['id']}/edit")
        assert latest(admin, kind, row["id"])["version"] == 1, kind


def test_a_form_left_open_keeps_what_was_published_meanwhile(api, admin, whole):
    path = f"agents/{whole['id']}/edit"
    form = opened(admin, path)
    api.patch(f"/agents/{whole['id']}", {"purpose": "Newer", "name": "renamed"})
    send(admin, path, **form | {"instructions": "Mine"})
    draft = latest(admin, "agents", whole["id"])
    assert (draft["purpose"], draft["instructions"], draft["status"]) == ("Newer", "Mine", "draft")
    assert api.get(f"/agents/{whole['id']}")["name"] == "renamed"


def test_an_agent_moves_from_hosted_to_external_and_back(admin, whole):
    path = f"agents/{whole['id']}/edit"
    fill(
        admin,
        f"{path}?kind=langgraph",
        endpoint__url="https://a.example.com/threads/{{thread_uuid}}/runs/wait",
    )
    draft = latest(admin, "agents", whole["id"])
    assert (draft["model"], draft["skills"], draft["endpoint"]["tool_calls_path"]) == (None, [], "messages")
    fill(admin, f"{path}?kind=hosted")
    draft = latest(admin, "agents", whole["id"])
    assert (draft["model"], draft["endpoint"], draft["tools"]) == (whole["model"], None, whole["tools"])


def test_a_try_takes_variables_and_goes_on_in_its_thread(admin, server, whole):
    assert "tier has no value" in tried(admin, whole["id"], 422, input="Hi")
    first = tried(admin, whole["id"], input="One", **{"variables-tier": "b"})
    thread_id = first.partition('name="thread_id" value="')[2].partition('"')[0]
    tried(admin, whole["id"], input="Two", thread_id=thread_id, **{"variables-tier": "b"})
    system, *said = (message["content"] for message in server.requests[-1].body["messages"])
    assert system.startswith("\nTier b")
    assert said == ["One", "You said: One", "Two"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"endpoint__url": "agent.example.com"}, "http or https URL"),
        ({"endpoint__url": ""}, "required"),
        ({"endpoint__request": "{"}, "valid JSON"),
        ({"endpoint__answer_path": "a["}, "JMESPath"),
        ({"endpoint__headers": "no colon"}, "Name: value"),
        ({"live_checks": "a+"}, "any length"),
        ({"endpoint__variables-name": ["1st", ""]}, "1st is not a name"),
    ],
)
def test_a_refused_form_names_the_cause_and_loses_nothing(admin, changes, words):
    typed = {"name": "shop", "endpoint__url": "https://a.example.com", "instructions": "Long text"}
    page = fill(admin, "agents/new?kind=http", 422, **typed | changes).text
    assert words in page
    assert "Long text" in page
    assert admin.list("/agents") == []


def test_variables_are_typed_in_rows_and_placeholders_declare_themselves(admin):
    rows = {"name": ["limit", ""], "type": ["integer"] * 2, "required": ["", ""], "default": ["3", ""]}
    rows = {f"variables-{column}": cells for column, cells in (rows | {"enum": ["3, 5", ""]}).items()}
    made = fill(admin, "prompts/new", name="base", template="{{limit}} for {{who}}", **rows)
    assert admin.get(f"/prompts/{made_id(made)}")["variables"] == {
        "type": "object",
        "properties": {"limit": {"type": "integer", "enum": [3, 5], "default": 3}, "who": {"type": "string"}},
        "required": ["who"],
    }
    unfit = fill(admin, f"prompts/{made_id(made)}/edit", 422, **{"variables-default": ["many", "", "", ""]})
    assert "limit.default" in unfit.text


def test_a_skill_takes_its_name_from_its_front_matter(admin):
    assert "needs a name" in fill(admin, "skills/new", 422).text
    skill_id = made_id(fill(admin, "skills/new", skill_md=SKILL))
    assert admin.get(f"/skills/{skill_id}")["name"] == "refunds"
    other = fill(admin, f"skills/{skill_id}/edit", 422, skill_md=SKILL.replace("refunds", "other"))
    assert "the skill is named refunds" in other.text


def test_a_draft_may_use_a_draft_skill_but_is_published_only_after_it(api, admin, build, server):
    agent, skill_id = build.agent(), made_id(fill(admin, "skills/new", skill_md=SKILL))
    fill(admin, f"agents/{agent['id']}/edit", skills=[f"{skill_id}@1"])
    tried(admin, agent["id"], version=2, input="Hi")
    assert "How to refund" in server.requests[0].body["messages"][0]["content"]
    send(admin, f"agents/{agent['id']}/versions/2/publish")
    assert "Publish version 1 of refunds first" in show(admin, f"agents/{agent['id']}/versions/2")
    send(admin, f"skills/{skill_id}/versions/1/publish")
    send(admin, f"agents/{agent['id']}/versions/2/publish")
    assert api.get(f"/agents/{agent['id']}")["skills"] == [{"id": skill_id, "version": 1}]


def test_a_draft_whose_skill_was_discarded_says_so_and_can_be_mended(api, admin, build):
    agent, skill_id = build.agent(), made_id(fill(admin, "skills/new", skill_md=SKILL))
    fill(admin, f"agents/{agent['id']}/edit", skills=[f"{skill_id}@1"])
    send(admin, f"skills/{skill_id}/versions/1/discard")
    assert "This draft is gone" in show(admin, f"agents/{agent['id']}?version=2")
    assert "Draft 1 of refunds is gone" in tried(admin, agent["id"], 422, version=2, input="Hi")
    fill(admin, f"agents/{agent['id']}/edit")
    assert latest(admin, "agents", agent["id"])["skills"] == []


def test_a_linked_copy_is_shared_read_and_tried_but_not_edited(api, admin, whole):
    child = api.post("/organisations", {"name": "Branch"})
    assert "Branch" in show(admin, f"agents/{whole['id']}")
    send(admin, f"agents/{whole['id']}/link", organisation_id=child["id"])
    below = Api(child["id"]).as_operator()
    [copy] = below.list("/agents")
    page = show(below, f"agents/{copy['id']}")
    assert "This is a linked copy" in page
    assert f"agents/{copy['id']}/edit" not in page
    show(below, f"agents/{copy['id']}/edit", 409)
    assert "You said: Hi" in tried(below, copy["id"], input="Hi", **{"variables-tier": "a"})


def test_a_viewer_reads_and_an_editor_cannot_delete_what_is_published(api, outsider, whole):
    viewer, editor, path = api.as_operator(Role.VIEWER), api.as_operator(Role.EDITOR), f"agents/{whole['id']}"
    assert "Try it" not in show(viewer, path)
    show(viewer, f"{path}/edit", 403)
    show(viewer, "agents/new", 403)
    assert "role editor" in tried(viewer, whole["id"], 422, input="Hi")
    send(editor, f"{path}/delete", 403)
    show(outsider.as_operator(), path, 404)
    send(api.as_operator(), f"{path}/delete")
    assert api.list("/agents") == []


def test_the_list_needs_no_more_queries_for_more_agents(admin, build):
    def queries():
        with CaptureQueriesContext(connection) as made:
            page = show(admin, "agents")
        return len(made), page

    model = build.agent()["model"]
    queries()
    few, _ = queries()
    for number in range(3):
        admin.post("/agents", {"name": f"draft-{number}", "model": model, "purpose": f"Purpose {number}"})
    many, page = queries()
    assert many == few
    assert "Purpose 2" in page


def test_a_try_sends_each_value_in_its_declared_type(admin, build, server):
    rules = {"size": {"enum": [1, 2]}, "vip": {"type": "boolean"}, "code": {"type": "string"}}
    endpoint = {
        "protocol": "http",
        "url": server.route("/chat", lambda _: "ok"),
        "variables": {"properties": rules},
    }
    agent = build.agent(endpoint=endpoint | {"request": ["{{size}}", "{{vip}}", "{{code}}"]})
    typed = {"variables-size": "2", "variables-vip": "false", "variables-code": "007"}
    tried(admin, agent["id"], input="Hi", **typed)
    assert server.requests[0].body == [2, False, "007"]


def test_an_agent_from_traffic_is_described_without_a_url(api, admin):
    api.post(
        "/conversations/import", {"id": "1", "agent": "seen", "messages": [{"role": "user", "content": "Hi"}]}
    )
    [agent] = api.list("/agents")
    assert "only known from its traffic" in show(admin, f"agents/{agent['id']}")
    fill(admin, f"agents/{agent['id']}/edit", purpose="Sells")
    draft = latest(admin, "agents", agent["id"])
    assert (draft["purpose"], draft["endpoint"]) == ("Sells", None)


def test_an_agent_with_the_most_tools_can_still_be_edited(api, admin, build):
    names = [f"tool_{number}" for number in range(1000)]
    home = api.organisation
    Tool.objects.bulk_create(
        Tool(organisation=home, name=name, description="", parameters={}) for name in names
    )
    agent = build.agent(tools=names)
    fill(admin, f"agents/{agent['id']}/edit", purpose="Sells")
    assert latest(admin, "agents", agent["id"])["tools"] == names
