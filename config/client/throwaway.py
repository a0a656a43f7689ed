"""An instance of its own for one run, made from what the file defines and removed afterwards."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from config.client.connection import Connection, Failure, Json
from config.processes import Child
from config.server.roles import free_port

START_SECONDS = 180
_COMMAND = [sys.executable, "-P", "-c", "import sys; from config.cli import main; sys.exit(main())"]
_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


@contextmanager
def instance() -> Iterator[Connection]:
    with tempfile.TemporaryDirectory(prefix="trialcore-") as folder, (Path(folder) / "log").open("w+") as log:
        environment, port = _environment(folder), free_port()
        command = [*_COMMAND, "serve", "--port", str(port)]
        server = Child(command, signal.SIGTERM, env=environment, stdout=log, stderr=log)
        try:
            if not _wait(server, url := f"http://127.0.0.1:{port}"):
                raise Failure(f"The throw-away instance did not start:\n{Path(log.name).read_text()[-2000:]}")
            yield Connection(url, _key(environment))
        finally:
            server.stop(grace=20)


def _environment(folder: str) -> dict[str, str]:
    """Whoever runs the file is the operator here, so a model or agent on this machine is within reach."""
    kept = {
        name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "CORE_PUBLIC_URL")
    }
    allowed = ",".join(filter(None, [kept.get("CORE_OUTBOUND_ALLOW"), "127.0.0.1", "::1"]))
    return {"CORE_MAX_SCENARIOS": "1000"} | kept | {"CORE_DATA_DIR": folder, "CORE_OUTBOUND_ALLOW": allowed}


def _wait(server: Child, url: str) -> bool:
    deadline, api = time.monotonic() + START_SECONDS, Connection(url, "none")
    while server.alive() and time.monotonic() < deadline:
        with suppress(Failure):
            return bool(api.download("/openapi.json"))
        time.sleep(0.05)
    return False


def _key(environment: dict[str, str]) -> str:
    command = [*_COMMAND, "bootstrap", "--name", "Throw-away"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"The throw-away instance made no key: {done.stderr[-2000:]}")
    return json.loads(done.stdout)["key"]


def define(api: Connection, suite: Json, only: str | None) -> None:
    """Make the file's models, tools and agents. Secrets come from this process's environment."""
    agents = [agent for agent in suite["agents"] if isinstance(agent, dict) and only in (None, agent["name"])]
    if not agents:
        raise Failure(
            f"The file does not define {only or 'its agent'}. Define it there, or set CORE_URL and CORE_KEY."
        )
    unused = {
        agent.get("model") for agent in suite["agents"] if isinstance(agent, dict) and agent not in agents
    }
    unused -= {suite["judge_model"], *(agent.get("model") for agent in agents)}
    for model in (model for model in suite["models"] if model["name"] not in unused):
        _make(api, "model", _filled(model))
    for tool in suite["tools"]:
        _make(api, "tool", tool | {"http": _filled(tool.get("http"))})
    for agent in agents:
        _make(api, "agent", agent | {"endpoint": _filled(agent.get("endpoint"))} | _prompt(api, agent))


def _prompt(api: Connection, agent: Json) -> Json:
    if not isinstance(prompt := agent.get("prompt"), dict):
        return {}
    return {"prompt": {"id": _make(api, "prompt", {"name": agent["name"], **prompt})["id"]}}


def _make(api: Connection, kind: str, body: Json) -> Json:
    try:
        return api.post(f"/{kind}s", body)
    except Failure as failure:
        raise Failure(f"The file's {kind} {body['name']}: {failure}") from None


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _filled(item) for name, item in value.items()}
    return _VARIABLE.sub(_secret, value) if isinstance(value, str) else value


def _secret(match: re.Match[str]) -> str:
    if not (value := os.environ.get(match[1])):
        raise Failure(f"The file uses {match[0]}, and that environment variable is not set.")
    return value
