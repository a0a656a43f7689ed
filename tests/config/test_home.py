from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from config import home, postgres


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CORE_DATA_DIR", str(tmp_path / "data"))
    for name in ("DATABASE_URL", "CORE_SECRET_KEY"):
        monkeypatch.delenv(name, raising=False)


def test_starting_together_gives_one_secret():
    with ThreadPoolExecutor(16) as pool:
        values = set(pool.map(home.secret, ["secret_key"] * 16))
    assert len(values) == 1
    assert [path.name for path in home.data_dir().iterdir()] == ["secret_key"]


def test_the_environment_wins_over_a_generated_secret(monkeypatch):
    home.secret("secret_key")
    monkeypatch.setenv("CORE_SECRET_KEY", "shared")
    assert home.secret("secret_key") == "shared"


def test_an_awkward_path_works_and_no_folder_is_opened_up(tmp_path, monkeypatch):
    closed = tmp_path / "closed"
    closed.mkdir(mode=0o700)
    monkeypatch.setenv("CORE_DATA_DIR", str(closed / ("Zoë's data, " + "long " * 30 + "name")))
    with postgres.reachable(), psycopg.connect(home.database_url()) as connection:
        assert connection.execute("SELECT lower('Ë')").fetchone() == ("ë",)
    assert closed.stat().st_mode & 0o777 == 0o700
    home.socket_dir(home.data_dir()).rmdir()


def test_a_socket_folder_that_others_can_enter_is_refused():
    sockets = home.socket_dir(home.data_dir())
    sockets.chmod(0o755)
    with pytest.raises(home.OperationError, match="closed to others"):
        home.database_url()
    sockets.rmdir()
