import os
import zipfile
from pathlib import Path

import psycopg
import pytest

from config import postgres


def test_a_restored_backup_has_the_same_suites_runs_and_working_keys(
    instances, make_suite, run_suite, server, tmp_path
):
    original, file = instances().start(), tmp_path / "my backup.zip"
    suite = make_suite(original)
    run = run_suite(original, suite)
    before = [original.api("GET", path) for path in (suite, f"{suite}/versions", run)]
    assert original.run("backup", file).returncode == 0
    assert file.stat().st_mode & 0o077 == 0
    assert "exists already" in original.run("backup", file).stderr
    assert "not empty" in original.run("restore", file).stderr
    stale = instances(env={"CORE_DATA_DIR": str(original.data_dir), "CORE_ENCRYPTION_KEY": "stale"})
    assert "other secrets" in stale.run("backup", tmp_path / "useless.zip").stderr
    assert not (tmp_path / "useless.zip").exists()
    original.stop()

    copy = instances()
    restored = copy.run("restore", file)
    assert restored.returncode == 0, restored.stderr
    copy.start().key = original.key
    assert [copy.api("GET", path) for path in (suite, f"{suite}/versions", run)] == before
    server.requests.clear()
    run_suite(copy, suite)
    assert server.requests[0].headers["Authorization"] == "Bearer model-key"
    assert "other secrets" not in copy.output


def test_an_outside_database_is_backed_up_with_the_programs_on_the_path(api, database, instances, tmp_path):
    path = f"{Path(postgres.program('pg_dump')).parent}:{os.environ['PATH']}"
    file, secrets = tmp_path / "backup.zip", {"CORE_SECRET_KEY": "s", "CORE_ENCRYPTION_KEY": "e"}
    assert "Set CORE_SECRET_KEY" in instances(env={"DATABASE_URL": database}).run("backup", file).stderr
    assert not file.exists()
    assert (
        instances(env={"DATABASE_URL": database, "PATH": path, **secrets}).run("backup", file).returncode == 0
    )
    with postgres.temporary() as url:
        other_key = instances(env={"DATABASE_URL": url, "PATH": path, "CORE_ENCRYPTION_KEY": "other"})
        assert "another encryption_key" in other_key.run("restore", file).stderr
        assert instances(env={"DATABASE_URL": url, "PATH": path}).run("restore", file).returncode == 0
        with psycopg.connect(url) as connection:
            assert connection.execute("SELECT id FROM tenants_organisation").fetchall() == [(api.tenant_id,)]


@pytest.mark.parametrize("damage", [lambda data: data[:-30], lambda data: data.replace(b"PGDMP", b"PGDMQ")])
def test_a_damaged_backup_is_refused_before_anything_is_written(instances, tmp_path, damage):
    file, instance = tmp_path / "backup.zip", instances()
    with zipfile.ZipFile(file, "w") as archive:
        for name in ("secret_key", "encryption_key", "database.dump"):
            archive.writestr(name, "PGDMP")
    file.write_bytes(damage(file.read_bytes()))
    assert "damaged" in instance.run("restore", file).stderr
    assert not instance.data_dir.exists()


def test_a_folder_without_a_database_gives_no_empty_backup(instances, tmp_path):
    assert "There is no database" in instances().run("backup", tmp_path / "backup.zip").stderr
