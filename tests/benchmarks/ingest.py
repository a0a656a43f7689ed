"""Traffic into a running instance: the peer kit's spans over OTLP, and JSON Lines imports.

A 200 means stored, so we are timed until the last answer, and the rows are counted afterwards.
`CPU` figures divide by the processor time of web and database together, which a busy machine hardly changes.
"""

import json
import random
import runpy
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from statistics import median
from urllib.request import Request, build_opener, install_opener, urlopen

import psutil
import psycopg

from config import postgres
from tests.benchmarks import kit
from tests.support.instance import running
from tests.support.traffic import assistant, line, tool_use, user

SPANS, BATCH, REPEATS = 5000, 250, 3
TURNS_A_LINE, LINES = 6, 3000
LARGE_BYTES = 500 * 10**6
WORDS = ["order", "parcel", "refund", "status", "arrive", "today", "please", "thanks", "account", "invoice"]


def measure():
    figures = {"import": _import(), "500 MB import": _large_import()}
    if not kit.KIT.exists():
        return figures | {"OTLP": f"skipped: the peer kit is not at {kit.KIT}"}
    figures["OTLP"] = ours = _otlp()
    if kit.peers():
        figures["OTLP, Phoenix"] = theirs = _phoenix()
        figures["times as fast as Phoenix"] = round(ours["spans a second"] / theirs["spans a second"], 1)
    return figures


def _otlp():
    driver = runpy.run_path(str(kit.KIT / "drive_otlp.py"))
    bodies, rounds = driver["batches"](SPANS, BATCH), []
    with running() as instance:
        for number in range(REPEATS):
            # The driver sends no key of its own, and its ids are the same each time.
            opener = build_opener()
            opener.addheaders = [("Authorization", f"Bearer {instance.bootstrap(f'Round {number}')['key']}")]
            install_opener(opener)
            with _timed(instance, rounds):
                driver["send"](f"{instance.api_url}/otlp", bodies, 1)
            install_opener(build_opener())
        assert _count(instance, "sum(json_array_length(operations)) FROM runtime_spanset") == SPANS * REPEATS
        assert _count(instance, "sum(input_tokens) FROM runtime_response") > 0
    return _rates("spans", SPANS, rounds)


def _phoenix():
    sizes = [f"--spans={SPANS}", f"--batch={BATCH}", "--repeat=1"]
    [run] = kit.offline("phoenix", "bench_phoenix.py", f"--pg-bin={postgres.program('')}", *sizes)
    assert run["api_count"] == SPANS
    return _rates("spans", SPANS, [{"wall": run["stored"], "web": run["cpu"], "database": run["db_cpu"]}])


def _import():
    rounds = []
    with running() as instance:
        for number in range(REPEATS):
            body = b"".join(map(_lines(), range(number * LINES, (number + 1) * LINES)))
            assert instance.key
            with _timed(instance, rounds):
                assert conversations_post(instance, body) == LINES
        assert _count(instance, "count(*) FROM runtime_trace") == LINES * TURNS_A_LINE * REPEATS
    return _rates("turns", LINES * TURNS_A_LINE, rounds) | {
        "bytes a turn": len(body) // LINES // TURNS_A_LINE
    }


def _large_import():
    """Memory is the web process's whole resident set at its highest, not only what the import adds."""
    make, rounds = _lines(), []
    count = LARGE_BYTES // len(make(0)) + 1
    with running() as instance, ThreadPoolExecutor(1) as pool:
        assert instance.key
        web = instance.processes("web")[-1]
        peak = idle = web.memory_info().rss
        with _timed(instance, rounds):
            sending = pool.submit(conversations_post, instance, map(make, range(count)))
            while not sending.done():
                peak = max(peak, web.memory_info().rss)
                time.sleep(0.01)
        assert sending.result() == _count(instance, "count(*) FROM runtime_thread") == count
    memory = {"MB before": idle // 10**6, "MB at the peak": peak // 10**6}
    return _rates("turns", count * TURNS_A_LINE, rounds) | memory


def _lines():
    """Makes a line from its number. Every other turn calls a tool, with a result of 1,500 characters."""
    rng, messages = random.Random(0), []

    def words(length):
        return " ".join(rng.choices(WORDS, k=length))[:length]

    for turn in range(TURNS_A_LINE):
        lookup = tool_use("find_order", json.dumps({"note": words(1500)})) if turn % 2 else []
        messages += [user(words(150)), *lookup, assistant(words(400))]
    template = json.dumps(line("c-%d", *messages, subject_id="u-%d")).encode() + b"\n"
    return lambda number: template % (number, number // 3)


def conversations_post(instance, body):
    headers = {"Authorization": f"Bearer {instance.key}", "Content-Type": "application/x-ndjson"}
    report = json.load(urlopen(Request(f"{instance.api_url}/conversations/import", body, headers)))
    assert report["errors"] == []
    return report["imported"]


def _count(instance, query):
    with psycopg.connect(instance.database_url) as connection:
        return connection.execute(f"SELECT {query}").fetchone()[0]


@contextmanager
def _timed(instance, rounds):
    def clocks():
        return {role: _cpu(instance.processes(role)) for role in ("web", "database")}

    before, began = clocks(), time.monotonic()
    yield
    rounds.append({"wall": time.monotonic() - began} | {r: cpu - before[r] for r, cpu in clocks().items()})


def _cpu(processes):
    seconds = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def _rates(unit, count, rounds):
    wall, web, database = (median(each[clock] for each in rounds) for clock in ("wall", "web", "database"))
    return {
        f"{unit} a second": round(count / wall),
        f"{unit} a CPU second": round(count / (web + database)),
        "database's share of the CPU": round(database / (web + database), 2),
    }
