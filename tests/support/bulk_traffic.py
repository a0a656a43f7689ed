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
        rows_copy(connection, "runtime_trace", "t", traced, {"response_id": turn_id} | _numbered("messages"))
    ids = {"id": turn_id, "thread_id": thread_id}
    rows_copy(connection, "runtime_response", "r", turns, changed | ids | _numbered("tool_calls"))
    threads = "copies JOIN runtime_thread t ON t.id = original"
    rows_copy(connection, "runtime_thread", "t", threads, changed | {"id": thread_id})


def _numbered(column):
    return {column: f"replace({column}::text, '{SERIAL}', number::text)::json"}


def rows_copy(connection, table, alias, source, changed, order="ulid"):
    """Inserts the rows of `source`. `changed` has SQL for the columns that do not come from `alias`."""
    written = """SELECT attname FROM pg_attribute
        WHERE attrelid = %s::regclass AND attnum > 0 AND NOT attisdropped
          AND attgenerated = '' AND attidentity = ''"""
    columns = [name for (name,) in connection.execute(written, [table])]
    values = ", ".join(changed.get(column, f'{alias}."{column}"') for column in columns)
    names = ", ".join(f'"{column}"' for column in columns)
    connection.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {source} ORDER BY {order}")
