"""The commands that talk to a server through CORE_URL and CORE_KEY."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

_EXIT_CODES = (
    "Exit codes: 0 passed, 1 failed, 2 no result (unreachable, refused, or the only misses are errors)."
)


def register(commands: Any) -> None:
    _run(commands.add_parser("run", help="run a suite or a file, as a gate for CI", epilog=_EXIT_CODES))
    suites = commands.add_parser("suites", help="keep suites in files").add_subparsers(
        required=True, metavar="COMMAND"
    )
    _pull(suites.add_parser("pull", help="write suites to YAML files"))
    _push(suites.add_parser("push", help="make the server's suites equal to YAML files"))
    _import(suites.add_parser("import", help="make a suite from a YAML, JSON, CSV, XLSX or promptfoo file"))
    _export_suite(suites.add_parser("export", help="write one suite as YAML, JSON, CSV or XLSX"))
    runs = commands.add_parser("runs", help="export runs").add_subparsers(required=True, metavar="COMMAND")
    _export_run(runs.add_parser("export", help="write one run as JSON, CSV or JUnit"))


def _handler(module: str, name: str) -> Callable[[argparse.Namespace], int]:
    def handle(args: argparse.Namespace) -> int:
        from config.client.connection import described
        from config.client.terminal import tell

        try:
            return getattr(import_module(f"config.client.{module}"), name)(args)
        except Exception as failure:  # Python's own exit code would be 1, which says that the agent failed.
            tell(f"trialcore: {described(failure)}")
            return 2

    return handle


def _score(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (score := float(text)) <= 1:
            return score
    raise argparse.ArgumentTypeError(f"{text} is not a score from 0 to 1, such as 0.9")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if (seconds := float(text)) > 0:
            return seconds
    raise argparse.ArgumentTypeError(f"{text} is not a number of seconds above 0")


def _filled(text: str) -> str:
    """A CI variable that is not set arrives empty, and must not read as an option that was left out."""
    if not text.strip():
        raise argparse.ArgumentTypeError("the value is empty")
    return text


def _file(text: str) -> Path:
    return Path(_filled(text))


def _run(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", metavar="SUITE", help="a suite's name or id, or a file")
    add("--agent", type=_filled, help="run only this agent (a name or an id)")
    add("--agent-version", type=int, metavar="N", help="run this version of it, not the latest")
    add("--endpoint", type=_filled, metavar="URL", help="call an external agent at this preview deployment")
    add("--repeats", type=int, metavar="N", help="play each scenario this often")
    add(
        "--baseline",
        type=_filled,
        metavar="RUN",
        help="fail only on regressions from this run id, or last-scheduled",
    )
    add("--min-score", type=_score, metavar="SCORE", help="pass from this share of steps, from 0 to 1")
    add("--junit", type=_file, metavar="FILE", help="write a JUnit report")
    add("--markdown", type=_file, metavar="FILE", help="write a summary for a pull request")
    add("--json", action="store_true", help="print the outcome as JSON")
    add("--judge", type=_filled, metavar="MODEL", help="for a file: the judge model, in place of the file's")
    add("--partial", action="store_true", help="for a file: run it although part of it was left out")
    add(
        "--timeout",
        type=_seconds,
        default=3600,
        metavar="SECONDS",
        help="cancel after this long (default: 3600)",
    )
    parser.set_defaults(handler=_handler("running", "run"))


def _pull(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="names or ids (default: every suite)")
    parser.add_argument("--dir", type=Path, default=Path("suites"), help="the folder (default: suites)")
    parser.set_defaults(handler=_handler("suites", "pull"))


def _push(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        default=[Path("suites")],
        metavar="PATH",
        help="files or folders (default: suites)",
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and write nothing")
    parser.add_argument("--partial", action="store_true", help="push a file although part of it was left out")
    parser.set_defaults(handler=_handler("suites", "push"))


def _import(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("--name", help="the suite's name, in place of the file's")
    add("--agent", action="append", help="an agent's name, in place of the file's; may be repeated")
    add("--judge", metavar="MODEL", help="the judge model, in place of the file's")
    add("--replace", action="store_true", help="if a suite has that name, write its next version")
    add("--dry-run", action="store_true", help="say what would be made, and write nothing")
    parser.set_defaults(handler=_handler("suites", "import_file"))


def _export_suite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE", help="a name or an id")
    parser.add_argument("--version", type=int, metavar="N", help="default: the latest")
    _output(parser, ["yaml", "json", "csv", "xlsx"])
    parser.set_defaults(handler=_handler("suites", "export_suite"))


def _export_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's id")
    _output(parser, ["json", "csv", "junit"])
    parser.set_defaults(handler=_handler("suites", "export_run"))


def _output(parser: argparse.ArgumentParser, formats: list[str]) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--format", choices=formats, help=f"default: by the file's extension, else {formats[0]}"
    )
