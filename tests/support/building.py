"""The things that most tests start from."""

import itertools

import pytest

from tenants import outbound
from tests.support.model_server import ScriptedServer

_numbers = itertools.count(1)


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def scripted_only(server, monkeypatch):
    """The product reaches the scripted server and nothing else, whatever address it is given."""
    opened = outbound.opened

    def guarded(method, url, **options):
        if not url.startswith(f"{server.origin}/"):
            raise outbound.OutboundError("This test contacts only the scripted server", False, False)
        return opened(method, url, **options)

    monkeypatch.setattr(outbound, "opened", guarded)


class Builder:
    """Makes models, tools and agents through the API, served by the scripted server."""

    def __init__(self, api, server):
        self.api, self.server = api, server

    def model(self, name=None, script=None, **fields):
        """Returns its name. An unscripted call (50 tokens in, 50 out) costs €0.00015."""
        name = name or f"model-{next(_numbers)}"
        if script:
            self.server.script(name, script)
        defaults = {
            "provider": "openai",
            "base_url": self.server.url,
            "input_price_eur": 1,
            "output_price_eur": 2,
        }
        return self.api.post("/models", {"name": name, **defaults, **fields})["name"]

    def tool(self, name, handler=None, **fields):
        """Returns its name. `handler(request)` serves it; without one it is only a declaration."""
        http = {"http": {"url": self.server.route(f"/tools/{name}", handler)}} if handler else {}
        body = {"name": name, "description": name.replace("_", " "), "parameters": {"type": "object"}}
        return self.api.post("/tools", {**body, **http, **fields})["name"]

    def agent(self, script=None, **fields):
        """An agent on a model of its own, unless `model` or `endpoint` is given."""
        if "endpoint" not in fields and "model" not in fields:
            fields["model"] = self.model(script=script)
        return self.api.post("/agents", {"name": f"agent-{next(_numbers)}", **fields})

    def say(self, agent, text, **fields):
        return self.api.post("/responses", {"agent_id": agent["id"], "input": text, **fields})


@pytest.fixture
def build(api, server):
    return Builder(api, server)
