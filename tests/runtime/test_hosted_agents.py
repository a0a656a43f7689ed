"""What a hosted agent is made of: prompts, skills, tools, memory and live checks."""

import json

import pytest

from runtime.turns.models import Response, Trace
from tests.support.mcp_server import shop_mcp
from tests.support.model_server import calls
from tests.support.planting import skill_md

VARIABLES = {
    "type": "object",
    "properties": {
        "tier": {"type": "string"},
        "limit": {"type": "number", "default": 3},
        "tone": {"enum": ["dry", "warm"]},
    },
    "required": ["tier"],
}


def calling(*made):
    """A model that makes these calls, one a round, and then repeats the last result."""

    def script(body):
        roles = [message["role"] for message in body["messages"]]
        done = roles[::-1][: roles[::-1].index("user")].count("tool")
        return calls(made[done]) if done < len(made) else body["messages"][-1]["content"]

    return script


def system(server):
    first = server.requests[-1].body["messages"][0]
    return first["content"] if first["role"] == "system" else None


def offered(request):
    return [tool["function"]["name"] for tool in request.body.get("tools", [])]


@pytest.fixture
def prompt(api):
    return api.post(
        "/prompts", {"name": "base", "template": "{{tier}}|{{ limit }}|{{tone}}", "variables": VARIABLES}
    )


def test_a_prompt_is_filled_once_and_comes_before_the_instructions(build, server, prompt):
    agent = build.agent(prompt={"id": prompt["id"]}, instructions="Keep {{tier}}")
    value = "{# x {{ limit }} {% if \\1"
    turn = build.say(agent, "{{tier}}", variables={"tier": value, "undeclared": "x"})
    assert system(server) == f"{value}|3|\n\nKeep {{{{tier}}}}"
    assert turn["output_text"] == "You said: {{tier}}"


@pytest.mark.parametrize(
    ("variables", "name"),
    [({}, "tier"), ({"tier": "a", "limit": "3"}, "limit"), ({"tier": "a", "tone": "x"}, "tone")],
)
def test_a_missing_or_unfit_value_is_refused_by_name(api, build, server, prompt, variables, name):
    body = {"agent_id": build.agent(prompt={"id": prompt["id"]})["id"], "input": "Hi", "variables": variables}
    assert api.invalid("POST", "/responses", body) == [f"variables.{name}"]
    assert server.requests == []


def test_a_prompt_declares_what_it_uses(api):
    assert api.invalid("POST", "/prompts", {"name": "p", "template": "{{who}}"}) == ["variables"]


def test_an_agent_keeps_the_versions_that_it_pinned(api, build, server):
    prompt = api.post("/prompts", {"name": "base", "template": "First"})
    agent = build.agent(prompt={"id": prompt["id"]})
    api.patch(f"/prompts/{prompt['id']}", {"template": "Second"})
    assert api.patch(f"/agents/{agent['id']}", {"purpose": "Sells"})["prompt"]["version"] == 1
    assert api.patch(f"/agents/{agent['id']}", {"prompt": {"id": prompt["id"]}})["prompt"]["version"] == 2
    api.delete(f"/prompts/{prompt['id']}")
    for version, text in ((1, "First"), (None, "Second")):
        assert build.say(agent, "Hi", agent_version=version)["agent_version"] == (version or 3)
        assert system(server) == text


def test_a_skill_shows_its_description_and_its_body_only_when_loaded(api, build, server):
    skill = api.post("/skills", {"name": "refunds", "skill_md": skill_md("refunds", "Ask for the order.")})
    script = calling(("load_skill", {"name": "nothing"}), ("load_skill", {"name": "refunds"}))
    turn = build.say(build.agent(script, skills=[{"id": skill["id"]}]), "Money back")
    assert "refunds: How to take a return" in system(server)
    assert "Ask for" not in server.requests[0].data.decode()
    assert (turn["output_text"], turn["skills_loaded"]) == ("Ask for the order.", ["refunds"])
    assert "no skill nothing" in turn["tool_calls"][0]["error"]


def test_a_skill_file_is_read_as_people_save_it_and_must_carry_its_name(api):
    saved = "\ufeff" + skill_md("refunds", "Body").replace("\n", "\r\n")
    assert (
        api.post("/skills", {"name": "refunds", "skill_md": saved})["description"] == "How to take a return"
    )
    api.post("/skills", {"name": "other", "skill_md": saved}, expect=409)
    assert api.invalid("POST", "/skills", {"name": "bare", "skill_md": "No front matter"}) == ["skill_md"]


def test_a_request_names_extra_skills_at_a_published_version(api, admin, build):
    skill = api.post("/skills", {"name": "refunds", "skill_md": skill_md("refunds", "One")})
    api.patch(f"/skills/{skill['id']}", {"skill_md": skill_md("refunds", "Two")})
    admin.patch(f"/skills/{skill['id']}", {"skill_md": skill_md("refunds", "Draft")})
    agent = build.agent(calling(("load_skill", {"name": "refunds"})))
    said = [build.say(agent, "Hi", skills=[name])["output_text"] for name in ("refunds", "refunds@1")]
    assert said == ["Two", "One"]
    body = {"agent_id": agent["id"], "input": "Hi"}
    for name in ("refunds@3", "refunds@0", "unknown"):
        assert api.invalid("POST", "/responses", body | {"skills": [name]}) == ["skills.0"]
    barred = api.with_key(policy={"skills": []})
    assert barred.invalid("POST", "/responses", body | {"skills": ["refunds"]}) == ["skills.0"]
    pinned = {"skills": [{"id": skill["id"], "version": 3}]}
    assert api.invalid("PATCH", f"/agents/{agent['id']}", pinned) == ["skills.0.version"]


def test_tool_variables_are_encoded_for_their_place_and_never_reach_the_model(api, build, server):
    server.route("/shops/a/b?c", lambda _: "found")
    http = {"url": server.origin + "/shops/{{shop}}?q={{shop}}", "headers": {"X-Token": "{{token}}"}}
    tool = build.tool("find", http=http, variables={"shop": {}, "token": {"secret": True}})
    values = {"shop": "a/b?c", "token": "s3\r\nX: y"}
    turn = build.say(build.agent(calling((tool, {"id": 7})), tools=[tool]), "Hi", tool_variables=values)
    _, call, last = server.requests
    assert (call.raw_path.partition("?")[0], call.query, call.body) == (
        "/shops/a%2Fb%3Fc",
        {"q": "a/b?c"},
        {"id": 7},
    )
    assert (call.headers["X-Token"], turn["output_text"]) == ("s3%0D%0AX: y", '"found"')
    assert b"a/b" not in last.data


def test_a_secret_is_masked_in_the_result_of_every_tool(build):
    tools = [
        build.tool("pay", variables={"token": {"secret": True}}),
        build.tool("logs", lambda _: "token=s3cr3t"),
    ]
    turn = build.say(
        build.agent(calling(("logs", {})), tools=tools), "Hi", tool_variables={"token": "s3cr3t"}
    )
    assert turn["output_text"] == '"token=[redacted]"'


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (("find", "{not json"), "not a JSON object"),
        (("find", {"id": "7"}), "do not fit"),
        (("declared", {}), "only a declaration"),
        (("invented", {}), "no tool named"),
    ],
)
def test_a_call_that_cannot_be_made_goes_back_to_the_model(build, server, call, words):
    find = build.tool("find", lambda _: {}, parameters={"properties": {"id": {"type": "integer"}}})
    turn = build.say(build.agent(calling(call), tools=[find, build.tool("declared")]), "Hi")
    assert words in turn["tool_calls"][0]["error"]
    assert words in turn["output_text"]
    assert len(server.requests) == 2


def test_a_tool_outside_the_policy_is_neither_offered_nor_called(api, build, server):
    agent = build.agent(
        calling(("refund", {})), tools=[build.tool(name, lambda _: {}) for name in ("find", "refund")]
    )
    turn = api.with_key(policy={"tools": ["find"]}).post(
        "/responses", {"agent_id": agent["id"], "input": "Hi"}
    )
    assert [offered(request) for request in server.requests] == [["find"], ["find"]]
    assert turn["tool_calls"][0]["error"]


def test_with_tool_search_the_model_gets_only_what_it_finds(api, build, server):
    tools = [build.tool("find_order", lambda _: "shipped"), build.tool("book_flight")]
    searches = [("search_tools", {"query": query}) for query in ("weather", "orders")]
    agent = build.agent(
        calling(("find_order", {}), *searches, ("find_order", {})), tools=tools, tool_search=True
    )
    turn = build.say(agent, "Where is it?")
    assert offered(server.requests[0]) == ["search_tools"]
    assert "with search_tools first" in turn["tool_calls"][0]["error"]
    assert (turn["output_text"], turn["tools_found"]) == ('"shipped"', ["find_order"])
    assert api.get(f"/responses/{turn['id']}/trace")["details"]["searches"] == [
        {"query": "weather", "hits": []},
        {"query": "orders", "hits": ["find_order"]},
    ]
    server.requests.clear()
    build.say(agent, "And now?", thread_id=turn["thread_id"])
    assert offered(server.requests[0]) == ["search_tools", "find_order"]


def test_an_agent_calls_a_tool_on_an_mcp_server(api, build):
    with shop_mcp() as (shop, url):
        connector = api.post("/connectors", {"name": "shop", "url": url})
        assert connector["tools"] == ["shop__orders_status", "shop__whoami"]
        name, path = connector["tools"][0], f"/connectors/{connector['id']}"
        agent = build.agent(calling((name, {"order": 8}), (name, {"order": 7})), tools=[name])
        turn = build.say(agent, "Where is order 7?")
        assert turn["output_text"] == "Order 7 has shipped"
        assert "no order 8" in turn["tool_calls"][0]["error"]
        shop.remove_tool("orders.status"), shop.remove_tool("whoami")
        api.post(f"{path}/refresh")
    assert [(tool["name"], tool["withdrawn"]) for tool in api.list("/tools")] == [(name, True)]
    api.delete(path, expect=409)


@pytest.fixture
def store(api):
    store = api.post("/memory-stores", {"name": "notes"})
    for text, person in (
        ("Delivery takes two days", None),
        ("Open on Sundays", None),
        ("Lives in Ghent", "u1"),
    ):
        api.post("/memory", {"store_id": store["id"], "text": text, "subject_id": person})
    return store


def test_an_agent_is_given_the_persons_records_and_the_shared_ones_that_bear(api, build, server, store):
    body = {"agent_id": build.agent(memory_store=store["id"])["id"], "input": "How long does delivery take?"}
    given = []
    for client in (api.for_subject("u1"), api.for_subject("u2"), api):
        client.post("/responses", body)
        given.append(system(server).split("\n- ")[1:])
    assert given == [["Delivery takes two days", "Lives in Ghent"], *[["Delivery takes two days"]] * 2]
    api.delete(f"/memory-stores/{store['id']}", expect=409)


def test_what_an_agent_remembers_belongs_to_the_person(api, build, suites, store):
    agent = build.agent(calling(("remember", {"text": "Prefers post"})), memory_store=store["id"])
    assert "nobody in particular" in build.say(agent, "Hi")["tool_calls"][0]["error"]
    suites.run(suites.make(agent, {"title": "A run keeps nothing", "steps": [{"input": "Hi"}]}))
    api.for_subject("u2").post("/responses", {"agent_id": agent["id"], "input": "Hi"})
    kept = [
        (each["subject_id"], each["kind"]) for each in api.list("/memory") if each["text"] == "Prefers post"
    ]
    assert kept == [("u2", "fact")]


def test_a_request_for_a_person_changes_only_that_persons_memory(api, store):
    own, shared, _ = api.list("/memory")
    person = api.for_subject("u2")
    assert [each["subject_id"] for each in person.list("/memory")] == [None, None]
    assert person.post("/memory", {"store_id": store["id"], "text": "Mine"})["subject_id"] == "u2"
    person.delete(f"/memory/{own['id']}", expect=404)
    person.delete(f"/memory/{shared['id']}", expect=403)
    person.patch(f"/memory/{shared['id']}", {"text": "Closed"}, expect=403)
    person.delete(f"/memory-stores/{store['id']}", expect=403)
    assert api.for_subject("u1").patch(f"/memory/{own['id']}", {"kind": "episode"})["text"] == own["text"]


def test_a_live_check_withholds_the_answer_and_fails_the_turn(api, build, server):
    check = {"kind": "matches_pattern", "pattern": r"\d{16}", "max_match": 16}
    agent = build.agent(lambda body: "1" * 16 if len(body["messages"]) == 1 else "Fine", live_checks=[check])
    turn = build.say(agent, "Which card?")
    assert (turn["status"], turn["output_text"], turn["cost_eur"]) == ("failed", "", 0.00015)
    assert build.say(agent, "Again", thread_id=turn["thread_id"])["status"] == "completed"
    assert "1" * 16 not in json.dumps([api.get(f"/threads/{turn['thread_id']}"), server.requests[-1].body])
    unbounded = {"live_checks": [check | {"pattern": r"\d+"}]}
    assert api.invalid("PATCH", f"/agents/{agent['id']}", unbounded) == ["live_checks.0.max_match"]


def test_with_tracing_off_the_signals_stay(api, build):
    api.patch("/organisation", {"tracing_enabled": False})
    skill = api.post("/skills", {"name": "refunds", "skill_md": skill_md("refunds", "Body")})
    script = calling(
        ("search_tools", {"query": "weather"}), ("load_skill", {"name": "refunds"}), ("gone", {})
    )
    build.say(build.agent(script, skills=[{"id": skill["id"]}], tool_search=True), "Hi")
    turn = Response.objects.get()
    assert (turn.tools_called, turn.tools_failed) == (["search_tools", "load_skill", "gone"], ["gone"])
    assert (turn.empty_searches, turn.skills_loaded, turn.outcome) == (1, ["refunds"], "tool_error")
    assert (turn.input_tokens, float(turn.cost_eur)) == (200, 0.0006)
    assert not Trace.objects.exists()


def test_a_later_rating_replaces_an_earlier_one(api, build):
    turn = build.say(build.agent(), "Hi")
    path = f"/responses/{turn['id']}/feedback"
    assert api.post(path, {"rating": "down", "comment": "Rude"})["feedback_comment"] == "Rude"
    assert api.get(f"/threads/{turn['thread_id']}")["outcome"] == "thumbs_down"
    assert api.post(path, {"rating": "up"})["feedback_comment"] is None
    assert api.get(f"/threads/{turn['thread_id']}")["outcome"] == "ok"
    assert api.invalid("POST", path, {"rating": "meh"}) == ["rating"]
    api.with_key(["threads"]).post(path, {"rating": "down"}, expect=404)


def test_a_thread_goes_on_only_with_its_own_agent_and_person(api, build):
    agent = build.agent()
    body = {"agent_id": agent["id"], "input": "Hi", "thread_id": build.say(agent, "Hi")["thread_id"]}
    assert api.invalid("POST", "/responses", body | {"agent_id": build.agent()["id"]}) == ["thread_id"]
    assert api.for_subject("u1").invalid("POST", "/responses", body) == ["thread_id"]


@pytest.mark.parametrize(
    ("typed", "status", "read"),
    [
        ("description:\xa0Pasted from a page", 201, "Pasted from a page"),
        ("description: For C# code  # A remark", 201, "For C# code"),
        ('description: "Use when: order #12 is late"', 201, "Use when: order #12 is late"),
        ("description: Use when: an order is late", 422, "Line 3 is not YAML"),
        ("description: When order #12 is late", 422, "Put it in quotes"),
    ],
)
def test_a_skills_description_is_read_whole_or_refused_with_the_fix(api, typed, status, read):
    answer = api.post(
        "/skills", {"name": "a", "skill_md": f"---\nname: a\n{typed}\n---\nBody"}, expect=status
    )
    assert answer["description"] == read if status == 201 else read in answer["detail"]
