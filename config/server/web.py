"""The web server."""

import socket
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Self

from config import logs
from config.home import OperationError

# A live turn holds its thread while the model answers. Threads start on demand and end when idle.
THREADS = 64


@dataclass
class WebServer:
    host: str
    address: str
    port: int

    @classmethod
    def on_free_port(cls, host: str, port: int) -> Self:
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
        return cls(host, str(address[0]), port)

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def run(self) -> None:
        from granian import Granian
        from granian.constants import Interfaces
        from granian.log import LogLevels
        from granian.server.mp import WorkerProcess

        # By default its worker is a new interpreter, which would load and hold the application a second time.
        WorkerProcess._spawn_method = "fork"
        Granian(
            "config.wsgi:application",
            address=self.address,
            port=self.port,
            interface=Interfaces.WSGI,
            blocking_threads=THREADS,
            backpressure_timeout=10_000,
            websockets=False,
            log_level=LogLevels.error,
            log_dictconfig=logs.settings(),
        ).serve()

    def answers(self) -> bool:
        connection = HTTPConnection(self.address, self.port, timeout=5)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
        finally:
            connection.close()
