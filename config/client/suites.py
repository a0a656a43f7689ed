"""Suites and runs to and from files."""

import re
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

from config.client import uploads
from config.client.connection import Connection, Failure, Json
from config.client.terminal import one_line, save, show, tell

_FORMATS = {".yml": "yaml", ".xml": "junit"}


def pull(args: Namespace) -> int:
    api = Connection.from_environment()
    every = list(api.each("/evaluations"))
    shared = Counter(_stem(suite) for suite in every)
    for suite in [api.find("suite", name) for name in args.suites] or every:
        stem = _stem(suite) if shared[_stem(suite)] == 1 else f"{_stem(suite)}-{suite['id']}"
        save(path := args.dir / f"{stem}.yaml", api.download(f"/evaluations/{suite['id']}/export"))
        show(f"{path}: {one_line(suite['name'])}, version {suite['version']}")
    return 0


def _stem(suite: Json) -> str:
    return re.sub(r"\W+", "-", suite["name"].lower())[:50].strip("-") or "suite"


def push(args: Namespace) -> int:
    """Every file is checked before any is written."""
    api = Connection.from_environment()
    previews = [(path, *uploads.preview(api, path, replace=True)) for path in _suite_files(args.paths)]
    targets = Counter(_target(result) for _, _, result in previews)
    for path, _, result in previews:
        _check(path, result, args.partial)
        if targets[_target(result)] > 1:
            raise Failure(f"More than one file holds the suite {result['suite']['name']}; one is {path}.")
    for path, files, result in previews:
        writes = not args.dry_run and result["action"] != "unchanged"
        _report(
            path, api.post("/evaluations/import", {"files": files, "replace": True}) if writes else result
        )
    return 0


def _target(result: Json) -> str:
    """Stored suites can share a name, and then their files hold their ids."""
    return result["evaluation_id"] or result["suite"]["name"]


def _suite_files(paths: list[Path]) -> list[Path]:
    found = [file for path in paths for file in (sorted(path.glob("*.y*ml")) if path.is_dir() else [path])]
    if not found:
        raise Failure(f"There are no YAML files in {', '.join(map(str, paths))}.")
    for other in sorted(file for path in paths for file in path.glob("*") if file not in found):
        if other.suffix.lower() in uploads.SUFFIXES:
            tell(f"note: {other}: A folder stands for its YAML files. Name this one to push it as a suite.")
    return found


def import_file(args: Namespace) -> int:
    api = Connection.from_environment()
    options = {"name": args.name, "agents": args.agent, "judge_model": args.judge, "replace": args.replace}
    files, result = uploads.preview(api, args.file, **options)
    _check(args.file, result, partial=True)
    _report(
        args.file, result if args.dry_run else api.post("/evaluations/import", {"files": files, **options})
    )
    return 0


def _check(path: Path, result: Json, partial: bool) -> None:
    uploads.notices_heed(result, partial)
    if obstacle := result["obstacle"]:
        placed = obstacle.startswith(path.name)
        raise Failure(f"{path}{obstacle.removeprefix(path.name) if placed else f': {obstacle}'}")


def _report(path: Path, result: Json) -> None:
    changes = ", ".join(f"{count} {name}" for name, count in result["scenarios"].items() if count)
    state = result["action"]
    if state != "unchanged":
        state = f"would be {state}" if result["dry_run"] else f"{state}, version {result['version']}"
    show(f"{path}: {one_line(result['suite']['name'])} {state} (scenarios: {changes or 'none'})")


def export_suite(args: Namespace) -> int:
    api = Connection.from_environment()
    path = f"/evaluations/{api.find('suite', args.suite)['id']}/export"
    return _save(api.download(path, format=_format(args), version=args.version), args.output)


def export_run(args: Namespace) -> int:
    path = f"/runs/{args.run}/export"
    return _save(Connection.from_environment().download(path, format=_format(args)), args.output)


def _format(args: Namespace) -> str:
    suffix = args.output.suffix.lower() if args.output else ""
    return args.format or _FORMATS.get(suffix, suffix[1:])


def _save(content: bytes, output: Path | None) -> int:
    if output:
        save(output, content)
    else:
        sys.stdout.buffer.write(content)
    return 0
