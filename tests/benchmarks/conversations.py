"""Lists and filters with 1,000,000 turns stored: the 95th percentile in milliseconds, over real HTTP.

Fifty conversations are imported, and the database copies them with other ids, times and people.
A filter that matches little or nothing is the hard one, since no page fills early.
"""

import time
from datetime import UTC, datetime, timedelta
from statistics import quantiles

import psycopg

from tenants.ids import first_id
from tests.benchmarks.ingest import conversations_post
from tests.support.instance import running
from tests.support.traffic import assistant, jsonl, line, tool_use, user

THREADS, ORIGINALS, DAYS, REQUESTS = 500_000, 50, 100, 20
NOW = datetime.now(UTC)


def measure():
    with running() as instance:
        _fill(instance)
        return _timings(instance)


def _timings(instance):
    organisation = instance.api("GET", "/organisation")["id"]
    agents = {agent["name"]: agent["id"] for agent in instance.api("GET", "/agents")["data"]}
    busy, quiet, long_ago = agents["agent-1"], agents["quiet"], (NOW - timedelta(days=DAYS - 5)).date()
    deep = first_id("thr", NOW - timedelta(days=DAYS - 5))
    shared = ["", "outcome=tool_error", "outcome=failed", f"until={long_ago}", f"since={NOW.date()}"]
    browsed = [f"agent={busy}", f"agent={quiet}", "person=u-7", "tool=tool-3", "tool=never", "source=live"]
    browsed += ["source=runs", f"agent={busy}&outcome=tool_error&tool=tool-3", f"cursor={deep}"]
    listed = [f"agent_id={busy}", f"agent_id={quiet}", "subject_id=u-7", "origin=live"]
    newest = instance.api("GET", "/threads")["data"][0]["id"]
    key, cookie = {"Authorization": f"Bearer {instance.key}"}, instance.sign_in()
    narrow = instance.api("POST", "/keys", {"name": "narrow", "capabilities": ["threads"]})["secret"]
    figures = {
        f"console {path}": _p95(instance, f"/o/{organisation}/{path}", cookie)
        for path in [*(f"conversations?{query}" for query in shared + browsed), f"conversations/{newest}"]
    }
    for route in ("/threads", "/responses"):
        for query in shared + listed:
            figures[f"GET {route}?{query}"] = _p95(instance, f"/api/v1{route}?{query}", key)
        own = _p95(instance, f"/api/v1{route}", {"Authorization": f"Bearer {narrow}"})
        figures[f"GET {route} with a key that reads only its own"] = own
    named = {name.replace(busy, "BUSY").replace(quiet, "QUIET"): ms for name, ms in figures.items()}
    return {"slowest": max(figures.values())} | named


def _p95(instance, path, headers):
    seconds = []
    for _ in range(REQUESTS + 1):
        began = time.perf_counter()
        status, text = instance.get(path, headers)
        seconds.append(time.perf_counter() - began)
        assert status == 200 and 'type="password"' not in text, text
    return round(quantiles(seconds[1:], n=20, method="inclusive")[-1] * 1000)


def _original(number):
    lookup = tool_use(f"tool-{number % 7}", "Error: down" if number % 10 == 0 else "It is at the depot.")
    messages = [user("Where is my order? " * 5), *lookup, assistant("It ships today. " * 15)]
    return line(number, *messages, user("Thank you"), assistant("Goodbye"), agent=f"agent-{number % 4}")


def _fill(instance):
    conversations_post(instance, jsonl(*map(_original, range(ORIGINALS))))
    with psycopg.connect(instance.database_url, autocommit=True) as connection:
        connection.execute("SET session_replication_role = replica")
        connection.execute("CREATE TEMP TABLE copies (ulid text, at timestamptz, original text, person text)")
        with connection.cursor().copy("COPY copies FROM STDIN") as copy:
            for number in range(THREADS):
                at = NOW - timedelta(days=DAYS) * (1 - number / THREADS)
                copy.write_row((first_id("", at)[1:-1], at, number % ORIGINALS, f"u-{number // 5}"))
        changed = {"subject_id": "person", "created_at": "at", "updated_at": "at", "external_id": "ulid"}
        thread_id, turn_id = "'thr_' || ulid || '0'", "'resp_' || ulid || position"
        joined = "copies JOIN runtime_thread t ON t.external_id = original"
        _copy(connection, "runtime_thread", "t", joined, changed | {"id": thread_id})
        joined += " JOIN runtime_response r ON r.thread_id = t.id"
        _copy(connection, "runtime_response", "r", joined, changed | {"id": turn_id, "thread_id": thread_id})
        connection.execute("VACUUM ANALYZE")
    conversations_post(instance, jsonl(line(agent="quiet", started_at=str(NOW - timedelta(days=DAYS)))))


def _copy(connection, table, alias, source, changed):
    columns = [column.name for column in connection.execute(f"SELECT * FROM {table} LIMIT 0").description]
    values = ", ".join(changed.get(column, f'{alias}."{column}"') for column in columns)
    connection.execute(f"INSERT INTO {table} SELECT {values} FROM {source} ORDER BY ulid")
