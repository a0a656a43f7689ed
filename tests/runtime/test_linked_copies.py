import pytest

from tests.support.clients import Api


@pytest.fixture
def child(api):
    return Api(api.post("/organisations", {"name": "Branch"})["id"]).as_operator().with_key()


@pytest.mark.parametrize("kind", ["agents", "prompts", "skills"])
def test_a_copy_follows_its_original_and_cannot_be_written(api, admin, outsider, build, child, kind):
    def content(text):
        skill_md = f"---\nname: shared\ndescription: A skill\n---\n{text}"
        return {
            "agents": {"instructions": text},
            "prompts": {"template": text},
            "skills": {"skill_md": skill_md},
        }[kind]

    model = {"model": build.model()} if kind == "agents" else {}
    path = f"/{kind}/{api.post(f'/{kind}', {'name': 'shared', **model, **content('One')})['id']}"
    assert api.invalid("POST", f"{path}/copies", {"organisation_id": outsider.tenant_id}) == [
        "organisation_id"
    ]
    copy = f"/{kind}/{api.post(f'{path}/copies', {'organisation_id': child.tenant_id})['id']}"
    api.patch(path, content("Two"))
    admin.patch(path, content("Draft"))
    assert (
        child.get(copy).items()
        >= ({"version": 2, "linked_from": path.rpartition("/")[2]} | content("Two")).items()
    )
    assert len(child.as_operator().list(f"{copy}/versions")) == 2
    child.patch(copy, content("Mine"), expect=409)
    child.post(f"{copy}/versions", content("Mine"), expect=409)
    child.post(f"{copy}/versions/1/restore", expect=409)
    api.delete(path)
    child.get(copy, expect=404)


def test_a_copy_runs_on_what_is_above_but_without_its_memory_and_at_its_own_cost(api, build, server, child):
    store = api.post("/memory-stores", {"name": "notes"})
    api.post("/memory", {"store_id": store["id"], "text": "Delivery is free"})
    prompt = api.post("/prompts", {"name": "base", "template": "Be brief"})
    agent = build.agent(prompt={"id": prompt["id"]}, tools=[build.tool("find")], memory_store=store["id"])
    copy = api.post(f"/agents/{agent['id']}/copies", {"organisation_id": child.tenant_id})
    child.post("/responses", {"agent_id": copy["id"], "input": "Delivery?"})
    [sent] = (request.body for request in server.requests)
    assert sent["messages"][0]["content"] == "Be brief"
    assert [tool["function"]["name"] for tool in sent["tools"]] == ["find"]
    assert [line["key_id"] for line in child.list("/usage")] == [child.key_id]
    assert api.list("/threads") == []
