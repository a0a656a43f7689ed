"""Child processes that cannot outlive us, and locks that end with their holder."""

import contextlib
import fcntl
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any


class Child:
    """A command in a process group of its own.

    The group's leader is a shell that waits on a pipe from us. However we end, `kill -9` included, the pipe
    closes and the shell sends `last_signal` to the whole group.
    """

    def __init__(
        self, command: Sequence[str], last_signal: signal.Signals = signal.SIGKILL, **options: Any
    ) -> None:
        watch = f"read _; kill -s {last_signal.name.removeprefix('SIG')} 0"
        self._guard = subprocess.Popen(["/bin/sh", "-c", watch], stdin=subprocess.PIPE, process_group=0)
        self.process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=self._guard.pid, **options
        )

    def alive(self) -> bool:
        return self.process.poll() is None

    def stop(self, ask: signal.Signals = signal.SIGTERM, grace: float = 0) -> None:
        """Ask the command to end, and after `grace` seconds kill whatever is left of its group."""
        self.process.send_signal(ask)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(grace)
        if self._guard.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()
        self.process.wait()


def try_lock(path: Path) -> IO[str] | None:
    """An open file that holds the lock until every copy of it is closed, or None if another has it."""
    file = path.open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file
