"""The web server, under the supervisor: `python -m config.server.web ADDRESS PORT offer-setup|no-setup`."""

import contextlib
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from config import logs
from config.server.supervisor import pulse

# A live turn holds its thread while the model answers. Threads start on demand and end when idle.
THREADS = 64


def main(address: str, port: int, offer_setup: bool) -> None:
    server = Granian(
        "trialcore",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        blocking_threads=THREADS,
        backpressure_timeout=10_000,
        websockets=False,
        log_level=LogLevels.warning,
        log_dictconfig=logs.settings(),
    )
    server.on_startup(partial(_once_listening, address, port, pulse))
    server.serve(target_loader=partial(_load, address, port, offer_setup), wrap_loader=False)


def _load(address: str, port: int, offer_setup: bool) -> Callable[..., Any]:
    from config.server import startup

    with startup.loading():
        from config.wsgi import application

        lines = _greeting(offer_setup)
    _once_listening(address, port, partial(print, "\n".join(lines), flush=True))
    return application


def _greeting(offer_setup: bool) -> list[str]:
    from django.db import connection
    from tenants.operators.setup import setup_path

    url = os.environ["CORE_PUBLIC_URL"]
    lines = [f"Trialcore is running at {url} (Ctrl-C stops it)"]
    if offer_setup and (path := setup_path()):
        lines.append(f"Make the first administrator with this one-time link: {url}{path}")
    connection.close()
    return lines


def _once_listening(address: str, port: int, action: Callable[[], None]) -> None:
    # granian starts to listen only after it has loaded the application, and has no hook for that moment.
    def wait() -> None:
        while True:
            with contextlib.suppress(OSError), socket.create_connection((address, port), timeout=1):
                break
            time.sleep(0.02)
        action()

    threading.Thread(target=wait, daemon=True).start()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "offer-setup")
