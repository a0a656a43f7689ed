"""What `serve`, `web` and `worker` run, and what they check first."""

import os
import socket

from config import postgres
from config.home import OperationError, data_dir
from config.processes import try_lock
from config.server.supervisor import Program, supervise

# Twelve ticks. A worker that is merely slow must not cost the cluster its runs in flight.
WORKER_SILENCE_SECONDS = 60


def serve(host: str, port: int, demo: bool) -> None:
    lock = try_lock(data_dir() / "serve.lock")
    if not lock:
        raise OperationError(
            f"Trialcore is already running on {data_dir()}. Stop it, or set CORE_DATA_DIR to another folder."
        )
    with lock:
        database = [] if os.environ.get("DATABASE_URL") else [postgres.Server(data_dir())]
        web_server = _web_server(host, port, offer_setup=not demo)
        example = [_example(_local_url(host, port))] if demo else []
        supervise(database, [web_server, _cluster()], example)


def web(host: str, port: int) -> None:
    _require_database()
    supervise([_web_server(host, port, offer_setup=True)])


def worker() -> None:
    _require_database()
    supervise([_cluster()])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _require_database() -> None:
    if not os.environ.get("DATABASE_URL") and not postgres.Server(data_dir()).ready():
        raise OperationError("Set DATABASE_URL, or use `trialcore serve`, which brings its own database.")


def _web_server(host: str, port: int, offer_setup: bool) -> Program:
    address = _free_address(host, port)
    os.environ["CORE_PUBLIC_URL"] = (os.environ.get("CORE_PUBLIC_URL") or _local_url(host, port)).rstrip("/")
    arguments = [address, str(port), "offer-setup" if offer_setup else "no-setup"]
    return Program("web server", "config.server.web", arguments, grace=5)


def _cluster() -> Program:
    return Program("worker cluster", "config.server.worker", silence=WORKER_SILENCE_SECONDS)


def _example(base_url: str) -> Program:
    port = free_port()
    allowed = filter(None, [os.environ.get("CORE_OUTBOUND_ALLOW"), f"127.0.0.1:{port}"])
    os.environ.update(
        CORE_IMPROVEMENTS_ENABLED="1", CORE_DEMO_PORT=str(port), CORE_OUTBOUND_ALLOW=",".join(allowed)
    )
    return Program("example agent", "config.demo", [base_url], reports=False)


def _free_address(host: str, port: int) -> str:
    # granian binds with SO_REUSEPORT, so it would share a taken port with another granian in silence.
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
    except OSError as error:
        raise OperationError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Choose another --host or --port."
        ) from error
    return str(address[0])


def _local_url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
