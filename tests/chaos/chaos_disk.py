import errno
import subprocess
import time

import pytest

from tests.chaos.loads import Imports, Runs, under, verified


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", disk]).returncode:
        pytest.skip("Only root can mount a small disk")
    yield disk
    subprocess.run(["umount", disk], check=True)


def fill(path):
    with pytest.raises(OSError) as full, path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(2**16))
    assert full.value.errno == errno.ENOSPC


def test_a_full_disk_loses_nothing_and_work_goes_on_once_there_is_room(small_disk, serve, server):
    instance = serve(CORE_DATA_DIR=str(small_disk / "data"))
    runs, imports = Runs(instance, server), Imports(instance)
    with under(runs, imports):
        time.sleep(4)
        fill(small_disk / "filler")
        time.sleep(30)
        while_full = imports.imported
        time.sleep(5)
        assert imports.imported == while_full
        (small_disk / "filler").unlink()
        time.sleep(10)
    assert imports.imported > while_full
    print(verified(instance, runs, imports))
