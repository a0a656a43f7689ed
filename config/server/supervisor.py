"""Keeps processes running.

Programs are forks of the supervisor, which loads the application once and never runs it. They share that
memory, and a restart takes milliseconds.
"""

import logging
import multiprocessing
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

from config.home import OperationError
from config.processes import Group

logger = logging.getLogger(__name__)

RESTART_PAUSE_SECONDS = 2
FORK = multiprocessing.get_context("fork")

_own_pulse: Any = None


class Service(Protocol):
    name: str

    def start(self) -> None: ...
    def stop(self) -> None: ...
    def alive(self) -> bool: ...
    def ready(self) -> bool: ...


def pulse() -> None:
    """Tell the supervisor, from inside a `Program`, that it still does its job."""
    if _own_pulse is not None:
        _own_pulse.value = time.monotonic()


@dataclass
class Program:
    """A function in a process group of its own.

    It gets `grace` seconds to stop, and counts as dead after `silence` seconds without a `pulse()`.
    """

    name: str
    main: Callable[[], object]
    probe: Callable[[], bool] | None = None
    grace: float = 0
    silence: float = float("inf")

    def start(self) -> None:
        self._pulse = FORK.RawValue("d", time.monotonic())
        self._group = Group()
        self._process = FORK.Process(target=self._run)
        self._process.start()

    def stop(self) -> None:
        if self._process.is_alive():
            self._process.terminate()
            self._process.join(self.grace)
            self._process.kill()
        self._group.kill()
        self._process.join()

    def alive(self) -> bool:
        return self._process.is_alive() and time.monotonic() - self._pulse.value < self.silence

    def ready(self) -> bool:
        return self.probe is None or self.probe()

    def _run(self) -> None:
        global _own_pulse
        _own_pulse = self._pulse
        self._group.join()
        _on_stop_signals(signal.SIG_DFL)
        self.main()


class Supervisor:
    """As a context, it ends quietly on Ctrl-C or SIGTERM, and stops what it started in reverse order."""

    def __init__(self) -> None:
        self._services: list[Service] = []

    def __enter__(self) -> Self:
        _on_stop_signals(signal.default_int_handler)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        _on_stop_signals(signal.SIG_IGN)
        for service in reversed(self._services):
            service.stop()
        return kind is KeyboardInterrupt

    def start(self, service: Service) -> None:
        """Return once the service is ready."""
        service.start()
        self._services.append(service)
        while not service.ready():
            if not service.alive():
                raise OperationError(f"The {service.name} did not start.")
            time.sleep(0.01)

    def keep_running(self) -> None:
        not_before = {service.name: 0.0 for service in self._services}
        while True:
            time.sleep(0.2)
            for service in self._services:
                if not service.alive() and time.monotonic() > not_before[service.name]:
                    _restart(service)
                    not_before[service.name] = time.monotonic() + RESTART_PAUSE_SECONDS


def _restart(service: Service) -> None:
    fields = {"service": service.name}
    logger.warning("Restarting a process that died or stopped answering.", extra={"fields": fields})
    service.stop()
    try:
        service.start()
    except (OperationError, OSError) as error:
        logger.error("The restart failed.", extra={"fields": fields | {"reason": str(error)}})


def _on_stop_signals(handler: "signal._HANDLER") -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)
