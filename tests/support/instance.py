"""A real `trialcore serve` on a data folder and a port of its own, for tests and benchmarks."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from functools import cached_property
from pathlib import Path

import psutil

from config.home import embedded_url
from config.server.roles import free_port

TRIALCORE = [str(Path(sys.executable).with_name("trialcore"))]
PATIENCE_SECONDS = 120
CLUSTER_PROCESSES = 8
SIGN_IN = """
from tests.support.clients import Api
from tenants.organisations.models import Organisation
operator = Api(Organisation.objects.get().id).as_operator()
print(operator.client.cookies.output(attrs=[], header="Cookie:"))
"""


def eventually(condition, seconds=PATIENCE_SECONDS):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(0.01)
    return value


class Instance:
    """`folder` gets the data folder and the output. `env` adds settings; loopback is allowed outbound."""

    def __init__(self, folder, *, env=None, command=TRIALCORE):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.data_dir = Path((env or {}).get("CORE_DATA_DIR", self.folder / "data"))
        self.command = command
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api_url = f"{self.url}/api/v1"
        ours = ("CORE_", "DATABASE_URL", "DJANGO_", "PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env |= {"CORE_DATA_DIR": str(self.data_dir), "CORE_OUTBOUND_ALLOW": "127.0.0.1", **(env or {})}
        self.process = None

    def start(self, *arguments, role="serve"):
        """Return once `/healthz` answers; for a `worker`, at once."""
        address = [] if role == "worker" else ["--port", str(self.port)]
        with (self.folder / "output.log").open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, role, *address, *arguments],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if address:
            eventually(self.healthy)
        return self

    def stop(self, how=signal.SIGINT):
        """Signal the process group, as a terminal does on Ctrl-C, and return the exit code."""
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, how)
        return self.process and self.process.wait(PATIENCE_SECONDS)

    def healthy(self):
        assert self.process.poll() is None, self.output
        with contextlib.suppress(OSError):
            return self.get("/healthz")[0] == 200
        return False

    @property
    def output(self):
        return (self.folder / "output.log").read_text()

    def example_link(self):
        """What `--demo` prints once the example's runs have finished."""
        return eventually(lambda: re.search(r"Open the example: (\S+)", self.output))[1]

    @property
    def database_url(self):
        return self.env.get("DATABASE_URL") or embedded_url(self.data_dir.resolve())

    def processes(self, role=None):
        """The supervisor and all below it, or those of one role, each before its children.

        The roles of `serve` are "database", "web" and "workers". After the cluster's own process come its
        five workers. A role that is being restarted has none.
        """
        root = psutil.Process(self.process.pid)
        if role is None:
            return [root, *root.children(recursive=True)]
        for child in root.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [child, *sorted(child.children(), key=lambda p: (p.create_time(), p.pid))]
                if self._role(family) == role:
                    return family
        return []

    def _role(self, family):
        if family[0].name() == "postgres":
            return "database"
        if len(family) == CLUSTER_PROCESSES:
            return "workers"
        ports = {connection.laddr.port for connection in family[-1].net_connections()}
        return "web" if self.port in ports else None

    def run(self, *arguments):
        """Another `trialcore` command on the same data folder."""
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )

    def bootstrap(self, name="Example"):
        result = self.run("bootstrap", "--name", name)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    @cached_property
    def key(self):
        """The key of an organisation that is made on first use."""
        return self.bootstrap()["key"]

    def sign_in(self):
        """The headers of a new administrator of the only organisation, for `get`."""
        command = [sys.executable, "manage.py", "shell", "--no-imports", "--command", SIGN_IN]
        printed = subprocess.check_output(command, env=self.env, cwd=Path(__file__).parents[2], text=True)
        return {"Cookie": printed.partition("Cookie:")[2].strip()}

    def get(self, path, headers=None):
        """The status and the text of the answer."""
        return _send(urllib.request.Request(self.url + path, headers=headers or {}))

    def post(self, path, headers=None):
        """The same for an empty form."""
        return _send(urllib.request.Request(self.url + path, b"", headers or {}))

    def request(self, method, path, body=None, headers=None):
        """The status and the text of an API call with `key`. Bytes are sent as they are."""
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"} | (
            headers or {}
        )
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        return _send(urllib.request.Request(self.api_url + path, data, headers, method=method))

    def api(self, method, path, body=None):
        """The JSON answer of an API call, which must succeed."""
        status, text = self.request(method, path, body)
        assert status < 300, f"{method} {path}: {status} {text}\n{self.output}"
        return json.loads(text) if text else None


def _send(request):
    try:
        response = urllib.request.urlopen(request, timeout=PATIENCE_SECONDS)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


@contextlib.contextmanager
def running(*arguments, **options):
    """A started instance in a temporary folder. `arguments` go to `serve`, `options` to `Instance`."""
    with tempfile.TemporaryDirectory(prefix="trialcore-") as folder:
        instance = Instance(folder, **options)
        try:
            yield instance.start(*arguments)
        finally:
            instance.stop()
