from config.server.supervisor import Program
from tests.support.instance import eventually


def test_a_program_that_falls_silent_counts_as_dead(tmp_path, monkeypatch):
    script = "import os, time\nfrom config.server.supervisor import pulse\npulse()\ntime.sleep(600)"
    (tmp_path / "frozen.py").write_text(script)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    program = Program("frozen", "frozen")
    program.start()
    try:
        eventually(program.ready)
        assert program.alive()
        program.silence = 0.05
        eventually(lambda: not program.alive())
    finally:
        program.stop()
