"""Child processes that cannot outlive us, and locks that end with their holder."""

import contextlib
import fcntl
import os
import signal
import subprocess
from pathlib import Path
from typing import IO, Any
from weakref import WeakSet

# Files whose closing tells others that this process has ended. A fork must not keep them open.
_signs_of_life: WeakSet[IO[Any]] = WeakSet()


class Group:
    """A process group that ends with us.

    Its leader is a shell that waits on a pipe from us. However we end, `kill -9` included, the pipe closes
    and the shell sends `last_signal` to the whole group.
    """

    def __init__(self, last_signal: signal.Signals = signal.SIGKILL) -> None:
        watch = f"read _; kill -s {last_signal.name.removeprefix('SIG')} 0"
        self._leader = subprocess.Popen(["/bin/sh", "-c", watch], stdin=subprocess.PIPE, process_group=0)
        self.id = self._leader.pid
        assert self._leader.stdin
        _signs_of_life.add(self._leader.stdin)

    def join(self) -> None:
        """For a process that has just been forked."""
        os.setpgid(0, self.id)
        for file in _signs_of_life:
            file.close()

    def kill(self) -> None:
        if self._leader.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.id, signal.SIGKILL)
            self._leader.communicate()


class Child:
    """A command in a `Group` of its own."""

    def __init__(self, command: list[str], stop_signal: signal.Signals, **options: Any) -> None:
        self._stop_signal = stop_signal
        self._group = Group(stop_signal)
        self._process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=self._group.id, **options
        )

    def alive(self) -> bool:
        return self._process.poll() is None

    def stop(self, grace: float) -> None:
        """Ask the command to end, and after `grace` seconds kill whatever is left of its group."""
        self._process.send_signal(self._stop_signal)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        self._group.kill()
        self._process.wait()


def try_lock(path: Path) -> IO[str] | None:
    """An open file that holds the lock until every copy of it is closed, or None if another has it."""
    file = path.open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    _signs_of_life.add(file)
    return file
