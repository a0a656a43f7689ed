import os
import re
import shutil
import signal
import stat
import subprocess
import sys

import psutil
import psycopg
import pytest

from tests.support.instance import TRIALCORE, eventually, running


@pytest.fixture(scope="module")
def served():
    with running() as instance:
        yield instance


def gone(processes):
    def ended(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))


def works(instance):
    """A task that is enqueued now gets done."""
    mark = instance.folder / "mark"
    script = f"from django_q.tasks import async_task; async_task('os.mkdir', {str(mark)!r})"
    environment = instance.env | {"DJANGO_SETTINGS_MODULE": "config.settings"}
    subprocess.run(
        [sys.executable, "-c", f"import django; django.setup(); {script}"], env=environment, check=True
    )
    eventually(mark.exists)
    mark.rmdir()
    return True


def test_a_first_start_prints_a_working_link_for_the_first_administrator(served):
    link = eventually(lambda: re.search(r"one-time link: (\S+)", served.output))[1]
    assert link.startswith(served.url)
    assert served.get(link.removeprefix(served.url))[0] == 200


def test_bootstrap_works_beside_serve(served):
    made = served.bootstrap("Beside")
    assert set(made) == {"tenant_id", "key_id", "key"}
    status, text = served.get("/api/v1/organisation", {"Authorization": f"Bearer {made['key']}"})
    assert status == 200 and made["tenant_id"] in text


def test_refusals_of_the_commands_are_plain(served):
    for arguments in (["bootstrap", "--name", " "], ["recover", "nobody@example.com"]):
        result = served.run(*arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert result.stderr.startswith("trialcore: ")


def test_nothing_is_open_to_other_users_or_machines(served):
    for name in (".", "secret_key", "encryption_key", "socket", "postgres"):
        assert stat.S_IMODE((served.data_dir / name).stat().st_mode) & 0o077 == 0
    listening = {
        tuple(connection.laddr)
        for process in served.processes()
        if process.is_running()
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {("127.0.0.1", served.port)}


def test_the_database_is_durable(served):
    with psycopg.connect(served.database_url) as connection:
        for setting in ("fsync", "synchronous_commit", "full_page_writes"):
            assert connection.execute(f"SHOW {setting}").fetchone() == ("on",)


def test_a_probe_needs_no_known_host_name(served):
    assert served.get("/healthz", {"Host": "10.1.2.3"})[0] == 200
    status, text = served.get("/", {"Host": "10.1.2.3"})
    assert status == 400 and "CORE_ALLOWED_HOSTS" in text


def test_a_foreign_cookie_that_blocks_the_sign_in_is_named(served):
    status, text = served.post("/accounts/login/", {"Cookie": "name=Zoë"})
    assert status == 403 and "cookie with characters outside ASCII" in text
    assert "could not be verified" in served.post("/accounts/login/")[1]


def test_a_second_serve_on_one_folder_is_refused(served):
    result = served.run("serve")
    assert result.returncode == 1
    assert "already running" in result.stderr


def test_a_port_that_another_instance_has_is_refused(served, instances):
    result = instances().run("serve", "--port", served.port)
    assert result.returncode == 1
    assert f"port {served.port}: Address already in use" in result.stderr


def test_what_dies_is_restarted(served):
    for name in ("database", "web", "workers"):
        victims = eventually(lambda: served.processes(name))  # noqa: B023
        victims[0].kill()
        eventually(lambda: gone(victims) and served.processes(name) and served.healthy())  # noqa: B023
    assert works(served)


def test_workers_outlive_the_database(served):
    assert works(served)
    cluster = served.processes("workers")[0]
    database = served.processes("database")
    database[0].send_signal(signal.SIGQUIT)
    eventually(lambda: gone(database) and served.healthy())
    assert works(served)
    assert served.processes("workers")[0] == cluster


def test_killed_idle_workers_do_not_wedge_the_cluster(served):
    cluster, *members = eventually(lambda: served.processes("workers"))
    for worker in members[:5]:
        worker.kill()
    eventually(lambda: gone([cluster]))
    assert works(served)


def test_web_and_worker_run_apart_on_an_outside_database(database, instances):
    shared = {"DATABASE_URL": database, "CORE_SECRET_KEY": "s" * 50, "CORE_ENCRYPTION_KEY": "e" * 50}
    instances(env=shared).start(role="worker")
    web = instances(env=shared).start(role="web")
    assert works(web)
    assert list(web.data_dir.glob("*")) == []


def test_every_way_of_stopping_leaves_nothing_and_keeps_the_data(instances):
    instance = instances()
    organisation = instance.start().api("GET", "/organisation")
    for how, code in ((signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 0), (signal.SIGINT, 0)):
        eventually(lambda: instance.processes("workers"))
        processes = instance.processes()
        assert instance.stop(how) == code
        eventually(lambda: gone(processes))  # noqa: B023
        assert "Traceback" not in instance.output
        if how != signal.SIGINT:
            assert instance.start().api("GET", "/organisation") == organisation


@pytest.mark.skipif(os.geteuid() != 0, reason="Every other test runs without root already")
def test_it_runs_without_root(instances):
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"]
    if not shutil.which("unshare") or subprocess.run([*as_user, "true"]).returncode:
        pytest.skip("User namespaces are not available")
    instance = instances(command=[*as_user, *TRIALCORE])
    assert instance.start().api("GET", "/organisation")["name"] == "Example"


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["worker"], {}, "Set DATABASE_URL"),
        (["serve", "--port", "70000"], {}, "not a port"),
        (["serve"], {"CORE_DATA_DIR": "/dev/null/data"}, "CORE_DATA_DIR"),
        (["worker"], {"DATABASE_URL": "postgresql://%2Fnowhere/x"}, "Cannot reach the database"),
        (["worker"], {"DATABASE_URL": "sqlite:///x"}, "DATABASE_URL must"),
        (
            ["worker"],
            {"DATABASE_URL": "postgresql:///x", "CORE_IMPROVEMENTS_ENABLED": "disabled"},
            "or false",
        ),
        (["worker"], {"DATABASE_URL": "postgresql:///x", "CORE_MAX_SCENARIOS": "many"}, "CORE_MAX_SCENARIOS"),
        (
            ["worker"],
            {"DATABASE_URL": "postgresql:///x", "CORE_PUBLIC_URL": "example.com"},
            "CORE_PUBLIC_URL",
        ),
    ],
)
def test_a_wrong_setting_is_named(instances, arguments, env, message):
    result = instances(env=env).run(*arguments)
    assert result.returncode != 0
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_the_command_loads_no_heavy_library():
    script = "import sys; from config import cli; cli.command_names(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"django", "psycopg", "pydantic", "aiohttp"} & set(loaded.split())
