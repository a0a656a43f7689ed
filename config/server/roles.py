"""What `serve`, `web` and `worker` run."""

import os
import runpy
import socket
import sys

from config import postgres
from config.home import OperationError, data_dir
from config.processes import try_lock
from config.server.supervisor import Program, Supervisor
from config.server.web import WebServer

# Twelve ticks. Workers that are merely slow must not lose their runs in flight.
WORKER_SILENCE_SECONDS = 60


def serve(host: str, port: int, demo: bool) -> None:
    lock = try_lock(data_dir() / "serve.lock")
    if not lock:
        raise OperationError(
            f"Trialcore is already running on {data_dir()}. Stop it, or set CORE_DATA_DIR to another folder."
        )
    with lock, Supervisor() as supervisor:
        server = _web_server(host, port)
        if demo:
            _make_room_for_example()
        if not os.environ.get("DATABASE_URL"):
            supervisor.start(postgres.Server(data_dir()))
        _load()
        _start_workers(supervisor)
        _start_web(supervisor, server, offer_setup=not demo)
        if demo:
            supervisor.start(Program("example agent", _run_example))
        supervisor.keep_running()


def web(host: str, port: int) -> None:
    _require_database()
    with Supervisor() as supervisor:
        server = _web_server(host, port)
        _load()
        _start_web(supervisor, server, offer_setup=True)
        supervisor.keep_running()


def worker() -> None:
    _require_database()
    with Supervisor() as supervisor:
        _load()
        _start_workers(supervisor)
        print("The workers are running (Ctrl-C stops them)", flush=True)
        supervisor.keep_running()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _require_database() -> None:
    if not os.environ.get("DATABASE_URL") and not postgres.Server(data_dir()).ready():
        raise OperationError("Set DATABASE_URL, or use `trialcore serve`, which brings its own database.")


def _web_server(host: str, port: int) -> WebServer:
    server = WebServer.on_free_port(host, port)
    os.environ["CORE_PUBLIC_URL"] = os.environ.get("CORE_PUBLIC_URL") or server.url
    return server


def _load() -> None:
    from config.server import startup

    startup.load()


def _start_workers(supervisor: Supervisor) -> None:
    from config.server import cluster

    supervisor.start(Program("worker cluster", cluster.run, silence=WORKER_SILENCE_SECONDS))


def _start_web(supervisor: Supervisor, server: WebServer, offer_setup: bool) -> None:
    from django.conf import settings
    from django.db import connection

    from tenants.operators.setup import setup_path

    path = setup_path() if offer_setup else None
    # Forks must not share a connection.
    connection.close()
    supervisor.start(Program("web server", server.run, server.answers, grace=5))
    print(f"Trialcore is running at {settings.PUBLIC_URL} (Ctrl-C stops it)", flush=True)
    if path:
        print(
            f"Make the first administrator with this one-time link: {settings.PUBLIC_URL}{path}", flush=True
        )


def _make_room_for_example() -> None:
    port = free_port()
    allowed = filter(None, [os.environ.get("CORE_OUTBOUND_ALLOW"), f"127.0.0.1:{port}"])
    os.environ.update(
        CORE_IMPROVEMENTS_ENABLED="1", CORE_DEMO_PORT=str(port), CORE_OUTBOUND_ALLOW=",".join(allowed)
    )


def _run_example() -> None:
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    runpy.run_module("config.demo", run_name="__main__")
