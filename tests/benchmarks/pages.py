"""Every page and every GET of the API, with 1,000,000 turns and 10,000 runs stored: p95 in ms over HTTP.

The routes come from the URLconf and the filters from their schemas. Each filter is tried with values that
match much, little and nothing, and each list also far from its first page.
"""

import time
from datetime import UTC, datetime, timedelta
from statistics import quantiles
from urllib.parse import urlencode

from django.urls import resolve

from tenants.ids import first_id
from tests.benchmarks.history import DAYS, SETTINGS, History
from tests.support.instance import running
from tests.support.routes import api_routes, console_routes

REQUESTS, SHOWN, TARGET_MS = 20, 15, 100
KEYS = ("keys", "narrow key", "quiet key", "small organisation")
# What the ids in a list start with, to make a cursor deep in it.
PREFIXES = {
    "GET (threads|conversations)": "thr",
    "GET responses": "resp",
    "GET usage(/lines)?": "use",
    "GET audit": "aud",
    "GET (.*/)?runs": "evr",
    "GET memory(/<>)?": "mem",
    "GET webhooks/<>.*": "dlv",
    "GET (improvements/)?analyses": "ana",
    "GET improvements/proposals": "prop",
}
# The API declares its filters. A page reads them as it goes.
PAGE_FILTERS = {
    "GET audit": "since until action actor target_id turns",
    "GET usage/lines": "since until key_id job_id kind",
    "GET conversations": "since until agent outcome tool person source",
    "GET memory/<>": "q kind subject_id",
    "GET (suites/<>/)?runs": "agent_id status purpose schedule_id",
    "GET runs/<>(/compare)?": "show",
    "GET (suites|prompts|skills|suites/<>(/edit)?)": "q",
    "GET proposals": "status check agent",
}


def measure():
    with running(env=SETTINGS | {"CORE_RATE_LIMIT": "1000000"}) as instance:
        history = History(instance).fill()
        timed = {
            f"{who}: {path}": ms
            for who, path, headers in requests(history.ids, history.secrets)
            if (ms := _p95(instance, path, headers)) is not None
        }
    slowest = sorted(timed, key=timed.get, reverse=True)[:SHOWN]
    return {
        "requests measured": len(timed),
        f"over {TARGET_MS} ms": sum(ms > TARGET_MS for ms in timed.values()),
        "median p95": sorted(timed.values())[len(timed) // 2],
    } | {_named(name, history.ids): timed[name] for name in slowest}


def requests(ids, secrets):
    """Who asks, for which path, with which headers."""
    for route in console_routes("GET"):
        for path in _paths(route, ids, route.among(PAGE_FILTERS, "").split()):
            yield "administrator", f"/o/{ids['tenant']}/{path}", {"Cookie": secrets["cookie"]}
    for route in (route for route in api_routes() if route.method == "GET"):
        for path in _paths(route, ids, _declared(route)):
            for key in KEYS:
                yield key, f"/api/v1/{path}", {"Authorization": f"Bearer {secrets[key]}"}
    yield "Prometheus", "/metrics", {"Authorization": f"Bearer {SETTINGS['CORE_METRICS_TOKEN']}"}


def _declared(route):
    view = resolve("/api/v1/" + route.path.replace("<>", "1")).func
    return list(getattr(view.cls, view.actions["get"]).endpoint.parameters.model_fields)


def _paths(route, ids, filters):
    """What the history has none of, such as an invitation, gets an id that finds nothing."""
    known = dict.fromkeys(route.path.split("/"), "0") | ids
    known |= {"memory": ids["memory-stores"]} if route.is_page else {}
    path, values = route.filled(route.values(known)), _values(ids)
    needed = {name: ids[word] for name, word in (("baseline",) * 2, ("candidate", "runs")) if name in filters}
    queries = [{}, *({name: value} for name in filters for value in values.get(name, ()))]
    if prefix := route.among(PREFIXES):
        deep = {"cursor": first_id(prefix, datetime.now(UTC) - timedelta(days=DAYS - 10))}
        queries += [query | deep for query in queries]
    return [f"{path}?{urlencode(needed | query)}".removesuffix("?") for query in queries]


def _values(ids):
    """A value that a route refuses is left out there, so one list serves every filter of that name."""
    today = datetime.now(UTC).date()
    days = [today, today - timedelta(days=DAYS - 5)]
    agents, people = [ids["agents"], ids["quiet agent"]], ["u-7", "quiet", "nobody"]
    origins = ["live", "import", "otlp", "run", "runs"]
    return {
        "since": days,
        "until": days,
        "agent": agents,
        "agent_id": agents,
        "person": people,
        "subject_id": people,
        "origin": origins,
        "source": origins,
        "outcome": ["ok", "tool_error", "failed"],
        "tool": ["tool-3", "never"],
        "thread_id": [ids["threads"]],
        "key_id": [ids["keys"], ids["quiet key"]],
        "job_id": ["evr_0", ids["runs"], ids["analyses"]],
        "kind": ["model_tokens", "improvement_analysis", "fact", "episode"],
        "action": ["responses.created", "keys.created"],
        "actor": [ids["keys"], ids["quiet key"]],
        "target_id": [ids["agents"], ids["responses"], "resp_0"],
        "turns": ["1"],
        "type": ["evaluations.run.finished", "improvements.analysis.finished"],
        "status": ["failed", "errored", "open", "applied", "all"],
        "purpose": ["regular", "trial"],
        "schedule_id": [ids["schedules"]],
        "check": ["unused_skill", "failing_tool"],
        "store_id": [ids["memory-stores"]],
        "show": ["failed", "flaky", "same"],
        "q": ["e", "never said"],
        "results": ["false"],
        "format": ["csv", "junit"],
    }


def _p95(instance, path, headers):
    """None for what is refused. The first request is not counted, since it may load code."""
    seconds = []
    for _ in range(REQUESTS + 1):
        began = time.perf_counter()
        status, text = instance.get(path, headers)
        seconds.append(time.perf_counter() - began)
        assert status in (200, 204, 403, 404, 405, 422) and 'name="login"' not in text, (path, status)
        if status >= 400:
            return None
    return round(quantiles(seconds[1:], n=20, method="inclusive")[-1] * 1000)


def _named(text, ids):
    for word, value in ids.items():
        text = text.replace(value, f"<{word}>") if isinstance(value, str) else text
    return text
