import pytest

from tests.support.instance import Instance, eventually


@pytest.fixture
def instances(tmp_path):
    """Makes instances that are not started yet, and stops them afterwards."""
    made = []

    def make(**options):
        made.append(Instance(tmp_path / f"instance {len(made)}", **options))
        return made[-1]

    yield make
    for instance in reversed(made):
        instance.stop()


@pytest.fixture
def make_suite(server):
    """A suite on an instance, of one step that passes and one that fails. Gives its path."""

    def make(instance):
        model = {"name": "echo", "provider": "openai", "base_url": server.url, "api_key": "model-key"}
        instance.api("POST", "/models", model)
        agent = instance.api("POST", "/agents", {"name": "parrot", "model": "echo"})
        path = (
            "/evaluations/"
            + instance.api("POST", "/evaluations", {"name": "s", "agents": [agent["id"]]})["id"]
        )
        checks = [{"kind": "contains_text", "expected": "hello"}]
        steps = [{"input": "hello", "checks": checks}, {"input": "canary", "checks": checks}]
        instance.api("POST", f"{path}/scenarios", {"title": "greeting", "steps": steps})
        return path

    return make


@pytest.fixture
def run_suite():
    """Runs a suite of `make_suite` on the instance's workers, and checks the outcome."""

    def run(instance, suite):
        path = f"{suite}/runs/" + instance.api("POST", f"{suite}/runs", {})["data"][0]["id"]
        eventually(lambda: instance.api("GET", path)["finished_at"])
        finished = instance.api("GET", path)
        assert (finished["status"], finished["score"]) == ("failed", 0.5), finished
        return path

    return run
