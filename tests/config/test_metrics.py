import json

from django.test import Client
from prometheus_client.parser import text_string_to_metric_families


def samples(text):
    families = text_string_to_metric_families(text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_metrics_are_not_public(database, monkeypatch):
    monkeypatch.delenv("CORE_METRICS_TOKEN", raising=False)
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    monkeypatch.setenv("CORE_METRICS_TOKEN", "token")
    assert Client().get("/metrics").status_code == 401
    assert Client().get("/metrics", headers={"Authorization": "Bearer other"}).status_code == 401


def test_work_that_no_worker_takes_shows_as_waiting(api, build, analyses, monkeypatch):
    monkeypatch.setenv("CORE_METRICS_TOKEN", "token")
    suite = api.post("/evaluations", {"name": "s", "agents": [build.agent()["id"]]})
    api.post(f"/evaluations/{suite['id']}/scenarios", {"title": "t", "steps": [{"input": "hello"}]})
    api.post(f"/evaluations/{suite['id']}/runs", {})
    analyses.configure()
    api.post("/improvements/analyses")
    found = samples(Client().get("/metrics", headers={"Authorization": "Bearer token"}).text)
    for kind in ("run", "analysis"):
        assert found["trialcore_jobs", kind, "queued"] == 1
        assert found["trialcore_queued_seconds", kind] > 0


def test_logs_and_metrics_show_the_work_and_none_of_its_text(instances, make_suite, run_suite):
    instance = instances(env={"CORE_METRICS_TOKEN": "token", "CORE_LOG_LEVEL": "debug"}).start()
    run_suite(instance, make_suite(instance))
    for path in ("/canary", "/setup/canary", "/api/v1/keys/canary?q=canary"):
        instance.get(path)
    instance.get("/", {"Host": "canary"})
    _, text = instance.get("/metrics", {"Authorization": "Bearer token"})
    found = samples(text)
    assert found["trialcore_request_seconds_count", "POST", "api/v1/models", "201"] == 1
    assert found["trialcore_model_calls_total",] == found["trialcore_unpriced_model_calls_total",] == 2
    lines = [json.loads(line) for line in instance.output.splitlines() if line.startswith("{")]
    assert ("api/v1/models", 201) in {(line.get("route"), line.get("status")) for line in lines}
    for secret in ("canary", "model-key", instance.key):
        assert secret not in text + instance.output
