"""`trialcore run`: start a suite or a file, wait for it, and decide."""

import json
import os
import shutil
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from config.client import gate, reports, uploads
from config.client.connection import Connection, Failure, Json, described
from config.client.reports import Outcome
from config.client.terminal import one_line, save, show, tell

LAST_SCHEDULED = "last-scheduled"
PATIENCE_SECONDS = 60
_UNFINISHED = ("queued", "running")


def run(args: Namespace) -> int:
    # A CI system cancels a job with SIGTERM, and the runs should stop spending then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with _connection(args) as api:
            outcomes = _outcomes(api, args)
            paths = [f"/runs/{outcome.run['id']}/export" for outcome in outcomes if args.junit]
            exports = [api.download(path, format="junit") for path in paths]
    except BaseException as failure:
        _write(args, gate.NO_RESULT, [], [], described(failure))
        raise
    code = gate.overall([outcome.decision.code for outcome in outcomes])
    _write(args, code, outcomes, exports, None)
    return code


def _is_file(args: Namespace) -> bool:
    return Path(args.suite).suffix.lower() in uploads.SUFFIXES


@contextmanager
def _connection(args: Namespace) -> Iterator[Connection]:
    args.throwaway = _is_file(args) and not os.environ.get("CORE_URL")
    if not args.throwaway:
        yield Connection.from_environment()
        return
    from config.client.throwaway import instance

    if args.baseline:
        raise Failure("A baseline is kept on a server. Set CORE_URL and CORE_KEY.")
    Path(args.suite).stat()
    tell("CORE_URL is not set: starting a throw-away instance.")
    with instance() as api:
        yield api


def _outcomes(api: Connection, args: Namespace) -> list[Outcome]:
    baseline = _baseline(api, args.baseline)
    agent = args.agent or (baseline["agent_id"] if baseline else None)
    runs = (_start_file if _is_file(args) else _start_suite)(api, args, agent)
    try:
        baselines = [
            _last_scheduled(api, run) if args.baseline == LAST_SCHEDULED else baseline for run in runs
        ]
        for run in runs:
            tell(f"Started {_page(api, args, run) or run['id']}")
        _wait(api, runs, args.timeout)
    except BaseException:
        _cancel(api, runs)
        raise
    return [_outcome(api, args, run, against) for run, against in zip(runs, baselines, strict=True)]


def _baseline(api: Connection, run_id: str | None) -> Json | None:
    if run_id in (None, LAST_SCHEDULED):
        return None
    baseline = api.get(f"/runs/{run_id}", results="false")
    if not _is_comparable(baseline):
        state = "expired" if baseline["expired_at"] else baseline["status"]
        raise Failure(f"The baseline has no steps to compare with: it is {state}.")
    return baseline


def _is_comparable(run: Json) -> bool:
    return run["status"] in ("passed", "warnings", "failed") and not run["expired_at"]


def _last_scheduled(api: Connection, run: Json) -> Json:
    path = f"/evaluations/{run['evaluation_id']}/runs"
    earlier = api.each(path, agent_id=run["agent_id"], limit=200) if run["evaluation_id"] else ()
    scheduled = (other for other in earlier if other["schedule_id"] and _is_comparable(other))
    if found := next(filter(gate.is_decided, scheduled), None):
        return found
    raise Failure("No scheduled run of this suite and agent has reached a verdict, so there is no baseline.")


def _options(api: Connection, args: Namespace, agent: str | None) -> Json:
    agent_id = api.find("agent", agent)["id"] if agent else None
    return {
        "agent_id": agent_id,
        "agent_version": args.agent_version,
        "endpoint_url": args.endpoint,
        "repeats": args.repeats,
    }


def _start_suite(api: Connection, args: Namespace, agent: str | None) -> list[Json]:
    if args.judge or args.partial:
        raise Failure("--judge and --partial are for a file. A stored suite runs as it is.")
    path = f"/evaluations/{api.find('suite', args.suite)['id']}/runs"
    return api.post(path, _options(api, args, agent))["data"]


def _start_file(api: Connection, args: Namespace, agent: str | None) -> list[Json]:
    files, result = uploads.preview(api, Path(args.suite))
    if args.throwaway:  # A notice without a line is about definitions, which this instance does use.
        result["notices"] = [notice for notice in result["notices"] if notice["line"]]
    uploads.notices_heed(result, args.partial)
    if args.throwaway:
        from config.client.throwaway import define

        define(api, result["suite"], agent)
    body = {"files": files, "partial": args.partial, "judge_model": args.judge, **_options(api, args, agent)}
    return api.post("/runs", body)["data"]


def _wait(api: Connection, runs: list[Json], timeout: float) -> None:
    started, told = time.monotonic(), 0.0
    while unfinished := [run for run in runs if run["status"] in _UNFINISHED]:
        if (waited := time.monotonic() - started) > timeout:
            raise Failure(f"Cancelled after {timeout:g} s (--timeout): {_reached(runs)}.")
        if sys.stderr.isatty() or waited - told >= 10:
            told = waited
            _progress(runs)
        time.sleep(min(0.05 + waited / 20, 2))
        for run in unfinished:
            run.update(api.get(f"/runs/{run['id']}", PATIENCE_SECONDS, results="false"))
    _progress(runs, end="\n")


def _reached(runs: list[Json]) -> str:
    done, total = (sum(run[name] for run in runs) for name in ("completed_steps", "total_steps"))
    queued = ", waiting for a worker" if all(run["status"] == "queued" for run in runs) else ""
    return f"{done} of {total} steps played{queued}"


def _progress(runs: list[Json], end: str = "") -> None:
    line = _reached(runs)
    print(f"\r\x1b[K{line}{end}" if sys.stderr.isatty() else f"{line}\n", end="", file=sys.stderr, flush=True)


def _cancel(api: Connection, runs: list[Json]) -> None:
    for run in runs:
        with suppress(Failure):
            api.post(f"/runs/{run['id']}/cancel", {})


def _page(api: Connection, args: Namespace, run: Json) -> str | None:
    """A throw-away instance is gone before anyone could open its pages."""
    return None if args.throwaway else api.page(f"/runs/{run['id']}")


def _outcome(api: Connection, args: Namespace, started: Json, baseline: Json | None) -> Outcome:
    path = f"/runs/{started['id']}"
    run = api.get(path, PATIENCE_SECONDS)
    comparison = None
    if baseline and _is_comparable(run):
        comparison = api.get(f"{path}/compare", PATIENCE_SECONDS, baseline=baseline["id"])
    decision = gate.decide(run, comparison, args.min_score)
    return Outcome(_agent_name(api, run), run, comparison, decision, _page(api, args, run))


def _agent_name(api: Connection, run: Json) -> str:
    """A suite's own key may reach an agent that the caller's does not."""
    with suppress(Failure):
        return api.find("agent", run["agent_id"])["name"]
    return run["agent_id"]


def _write(
    args: Namespace, code: int, outcomes: list[Outcome], exports: list[bytes], failure: str | None
) -> None:
    """Also without a result, so that no report of an earlier run is left to be read as this one's."""
    if args.json:
        runs = [{**item._asdict(), "decision": item.decision._asdict()} for item in outcomes]
        print(json.dumps({"exit_code": code, "error": failure, "runs": runs}))
    for outcome in () if args.json else outcomes:
        show(reports.as_text(outcome, shutil.get_terminal_size((120, 24)).columns))
    if args.junit:
        save(args.junit, reports.as_junit(exports, failure))
    if args.markdown:
        parts = [f"### No result\n\n{reports.code_span(one_line(failure, 1000))}\n"] if failure else []
        save(args.markdown, "\n".join([*parts, *map(reports.as_markdown, outcomes)]).encode())
