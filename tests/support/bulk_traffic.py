"""Large traffic for benchmarks: the database copies the conversations that it holds."""

from datetime import UTC, datetime, timedelta

import psycopg

from tenants.ids import first_id

# Wherever an original's error or trace has this, each copy gets a number of its own.
SERIAL = "SERIAL0"


def multiply(database_url, threads, days, *, traces=False):
    """Adds that many conversations, with other ids and people, spread evenly over the last `days`."""
    now = datetime.now(UTC)
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("SET session_replication_role = replica")
        originals = [row[0] for row in connection.execute("SELECT id FROM runtime_thread ORDER BY id")]
        connection.execute(
            "CREATE TEMP TABLE copies (number int, ulid text, at timestamptz, original text, person text)"
        )
        with connection.cursor().copy("COPY copies FROM STDIN") as copy:
            for number in range(threads):
                at = now - timedelta(days=days) * (1 - number / threads)
                original = originals[number % len(originals)]
                copy.write_row((number, first_id("", at)[1:-1], at, original, f"u-{number // 5}"))
        _copy_all(connection, traces)
        connection.execute("VACUUM ANALYZE")


def _copy_all(connection, traces):
    changed = {"subject_id": "person", "created_at": "at", "updated_at": "at", "external_id": "ulid"}
    thread_id, turn_id = "'thr_' || ulid || '0'", "'resp_' || ulid || position"
    turns = "copies JOIN runtime_response r ON r.thread_id = original"
    if traces:
        traced = f"{turns} JOIN runtime_trace t ON t.response_id = r.id"
        _copy(connection, "runtime_trace", "t", traced, {"response_id": turn_id} | _numbered("messages"))
    ids = {"id": turn_id, "thread_id": thread_id}
    _copy(connection, "runtime_response", "r", turns, changed | ids | _numbered("tool_calls"))
    threads = "copies JOIN runtime_thread t ON t.id = original"
    _copy(connection, "runtime_thread", "t", threads, changed | {"id": thread_id})


def _numbered(column):
    return {column: f"replace({column}::text, '{SERIAL}', number::text)::json"}


def _copy(connection, table, alias, source, changed):
    columns = [column.name for column in connection.execute(f"SELECT * FROM {table} LIMIT 0").description]
    values = ", ".join(changed.get(column, f'{alias}."{column}"') for column in columns)
    connection.execute(f"INSERT INTO {table} SELECT {values} FROM {source} ORDER BY ulid")
