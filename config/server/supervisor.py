"""Keeps processes running. Free of Django, so that it costs little memory and has little that can fail."""

import contextlib
import logging
import os
import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from config import logs
from config.home import OperationError
from config.processes import Child

logger = logging.getLogger(__name__)

PULSE_VARIABLE = "TRIALCORE_PULSE_FD"
RESTART_PAUSE_SECONDS = 3


class Service(Protocol):
    name: str

    def start(self) -> None: ...
    def stop(self) -> None: ...
    def alive(self) -> bool: ...
    def ready(self) -> bool: ...


def pulse() -> None:
    """Tell the supervisor, from inside a `Program`, that this process does its job."""
    if descriptor := os.environ.get(PULSE_VARIABLE):
        with contextlib.suppress(BlockingIOError, BrokenPipeError):
            os.write(int(descriptor), b".")


@dataclass
class Program:
    """One of our modules, run as a process. It is ready at its first `pulse()`, unless it never `reports`.

    After that, `silence` seconds without a pulse count as death.
    """

    name: str
    module: str
    arguments: Sequence[str] = ()
    grace: float = 0
    silence: float = float("inf")
    reports: bool = True

    def __post_init__(self) -> None:
        self._child: Child | None = None
        self._heard: float | None = None
        self._pulses, self._pulse_end = os.pipe()
        os.set_blocking(self._pulses, False)
        os.set_blocking(self._pulse_end, False)

    def start(self) -> None:
        self._listen()
        self._heard = None
        # -P: the folder that the user stands in may well have a `config` package of its own.
        command = [sys.executable, "-P", "-u", "-m", self.module, *self.arguments]
        environment = {PULSE_VARIABLE: str(self._pulse_end), "DJANGO_SETTINGS_MODULE": "config.settings"}
        self._child = Child(command, env=os.environ | environment, pass_fds=[self._pulse_end])

    def stop(self) -> None:
        if self._child:
            self._child.stop(grace=self.grace)

    def alive(self) -> bool:
        self._listen()
        silent = self._heard is not None and time.monotonic() - self._heard > self.silence
        return self._child is not None and self._child.alive() and not silent

    def ready(self) -> bool:
        self._listen()
        return self._heard is not None or not self.reports

    def _listen(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.read(self._pulses, 65536)
            self._heard = time.monotonic()


def _restart(service: Service) -> None:
    logger.warning(f"The {service.name} died or stopped answering, and is being restarted.")
    service.stop()
    try:
        service.start()
    except (OperationError, OSError) as error:
        logger.error(f"The {service.name} did not start: {error}")


def supervise(*stages: Sequence[Service]) -> None:
    """Start each stage once the one before is ready, and keep them all running until Ctrl-C or SIGTERM."""
    logs.configure()
    services = [service for stage in stages for service in stage]
    _on_stop_signals(signal.default_int_handler)
    try:
        for stage in stages:
            _start(stage)
        _keep(services)
    except KeyboardInterrupt:
        pass
    finally:
        _on_stop_signals(signal.SIG_IGN)
        for service in reversed(services):
            service.stop()


def _on_stop_signals(handler: "signal._HANDLER") -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)


def _start(stage: Sequence[Service]) -> None:
    for service in stage:
        service.start()
    while starting := [service for service in stage if not service.ready()]:
        if failed := next((service for service in starting if not service.alive()), None):
            raise OperationError(f"The {failed.name} did not start.")
        time.sleep(0.02)


def _keep(services: list[Service]) -> None:
    not_before = dict.fromkeys((service.name for service in services), 0.0)
    while True:
        time.sleep(0.2)
        for service in services:
            if not service.alive() and time.monotonic() > not_before[service.name]:
                _restart(service)
                not_before[service.name] = time.monotonic() + RESTART_PAUSE_SECONDS
