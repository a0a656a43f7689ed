"""How long the server takes over the pages of a run, at the usual limit and far past it."""

import html
import re
import statistics
import time

import psycopg

from tests.support.instance import running

SIZES = [(32, 32, 1), (32, 32, 20), (1000, 8, 20)]  # Scenarios, steps, repeats.
CHECKS = [{"kind": "contains_text", "expected": "order"}]
# The results are written straight to the table: a tenth fail, and each has an answer of 400 characters.
FILL = """
INSERT INTO evaluations_stepresult
  (run_id, place, repeat, position, scenario_id, step_id, status, output_text, checks, overruled)
SELECT %(run)s, place, repeat, position, 'evs_' || place, 'evt_' || position, outcome, repeat('word ', 80),
  json_build_array(json_build_object(
    'kind', 'contains_text', 'required', true, 'outcome', outcome, 'score', 1, 'reason', 'A reason.')), false
FROM (
  SELECT *, CASE WHEN random() < 0.1 THEN 'failed' ELSE 'passed' END AS outcome
  FROM generate_series(1, %(repeats)s) repeat, generate_series(0, %(scenarios)s - 1) place,
    generate_series(0, %(steps)s - 1) position
) drawn
"""
# Under a lease, so that no worker takes it up.
HOLD = "UPDATE evaluations_run SET status = %s, lease_until = now() + '1 hour' WHERE id = %s"


def measure():
    with running(env={"CORE_MAX_SCENARIOS": "1000"}) as instance:
        instance.api("POST", "/models", {"name": "unused", "provider": "openai", "base_url": instance.url})
        agent = instance.api("POST", "/agents", {"name": "shop", "model": "unused"})
        headers, tenant = instance.sign_in(), instance.api("GET", "/organisation")["id"]

        def get(path):
            status, text = instance.get(f"/o/{tenant}/{path}", headers)
            assert status < 300, (path, status)
            return text

        with psycopg.connect(instance.database_url, autocommit=True) as database:
            return {
                "{} scenarios, {} steps, {} repeats (median ms)".format(*size): _figures(
                    get, database, *_runs(instance, database, agent, *size)
                )
                for size in SIZES
            }


def _runs(instance, database, agent, scenarios, steps, repeats):
    said = [{"id": f"evt_{n}", "input": f"Where is order {n}?", "checks": CHECKS} for n in range(steps)]
    suite = instance.api("POST", "/evaluations", {"name": "Large", "agents": [agent["id"]]})
    path = f"/evaluations/{suite['id']}"
    content = [{"id": f"evs_{n}", "title": f"Case {n}", "steps": said} for n in range(scenarios)]
    instance.api("POST", f"{path}/versions", {"agents": suite["agents"], "scenarios": content})
    for _ in range(2):
        run = instance.api("POST", f"{path}/runs", {"repeats": repeats})["data"][0]["id"]
        instance.request("POST", f"/runs/{run}/cancel", {})
        database.execute("DELETE FROM evaluations_stepresult WHERE run_id = %s", [run])
        database.execute(FILL, {"run": run, "scenarios": scenarios, "steps": steps, "repeats": repeats})
        database.execute("ANALYZE evaluations_stepresult")
        database.execute(HOLD, ["failed", run])
        yield run


def _figures(get, database, baseline, run):
    pages = {
        "run": f"runs/{run}",
        "failures": f"runs/{run}?show=failed",
        "step": f"runs/{run}/steps/9/3",
        "comparison": f"runs/{run}/compare?baseline={baseline}",
    }
    figures = {name: _median(get, path) for name, path in pages.items()}
    database.execute(HOLD, ["running", run])
    poll = html.unescape(re.search(r'runs/\w+/changes[^"]+', get(pages["run"]))[0])
    figures["poll, nothing new"] = _median(get, poll)
    figures["poll, progress"] = _median(get, poll.replace("progress=", "progress=old"))
    database.execute(HOLD, ["failed", run])
    return figures


def _median(get, path):
    times = []
    while len(times) < 3 or (len(times) < 15 and sum(times) < 2):
        started = time.perf_counter()
        get(path)
        times.append(time.perf_counter() - started)
    return round(1000 * statistics.median(times))
