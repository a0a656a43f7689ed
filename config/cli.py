"""The `trialcore` command. A handler imports what it needs itself, so that every command starts quickly."""

import argparse
import json
import sys
from pathlib import Path

from config.client import commands as client
from config.home import OperationError


def main() -> int:
    parser = argparse.ArgumentParser(prog="trialcore", description="Evaluate and improve LLM agents.")
    _register(parser.add_subparsers(title="commands", metavar="COMMAND", required=True))
    args = parser.parse_args()
    try:
        return args.handler(args) or 0
    except OperationError as error:
        print(f"trialcore: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def command_names() -> list[str]:
    commands = argparse.ArgumentParser().add_subparsers()
    _register(commands)
    return list(commands.choices)


def _register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    serve = commands.add_parser("serve", help="run the database, the web server and the workers")
    _add_address(serve)
    serve.add_argument("--demo", action="store_true", help="add an example agent and evaluate it")
    serve.set_defaults(handler=_serve)

    web = commands.add_parser("web", help="run only the web server")
    _add_address(web)
    web.set_defaults(handler=_web)

    commands.add_parser("worker", help="run only the workers").set_defaults(handler=_worker)

    bootstrap = commands.add_parser("bootstrap", help="make an organisation and a key with every capability")
    bootstrap.add_argument("--name", required=True, help="the organisation's name")
    bootstrap.set_defaults(handler=_bootstrap)

    recover = commands.add_parser("recover", help="print a link with which a person sets a new password")
    recover.add_argument("email", help="the address that the person signs in with")
    recover.set_defaults(handler=_recover)

    backup = commands.add_parser("backup", help="write the database and the secrets to one file")
    backup.add_argument("file", type=Path, help="the zip file to make")
    backup.set_defaults(handler=_backup)

    restore = commands.add_parser("restore", help="read a backup into an empty installation")
    restore.add_argument("file", type=Path, help="a file made by `trialcore backup`")
    restore.set_defaults(handler=_restore)

    client.register(commands)


def _add_address(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=_port, default=8000, help="port to listen on (default: %(default)s)")


def _port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def _serve(args: argparse.Namespace) -> None:
    from config.server import roles

    roles.serve(args.host, args.port, args.demo)


def _web(args: argparse.Namespace) -> None:
    from config.server import roles

    roles.web(args.host, args.port)


def _worker(args: argparse.Namespace) -> None:
    from config.server import roles

    roles.worker()


def _bootstrap(args: argparse.Namespace) -> None:
    from config.operations import access

    print(json.dumps(access.bootstrap(args.name)))


def _recover(args: argparse.Namespace) -> None:
    from config.operations import access

    print(access.recovery_link(args.email))


def _backup(args: argparse.Namespace) -> None:
    from config.operations.backup import backup

    backup(args.file)
    print(f"Wrote {args.file}. It holds the secrets as well as the data, so keep it private.")


def _restore(args: argparse.Namespace) -> None:
    from config.operations.backup import restore

    restore(args.file)
    print(f"Restored {args.file}.")
