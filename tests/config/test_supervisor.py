import time

from config.server.supervisor import Program, pulse
from tests.support.instance import eventually


def test_a_program_that_falls_silent_counts_as_dead(tmp_path):
    frozen = tmp_path / "frozen"

    def main():
        while True:
            if not frozen.exists():
                pulse()
            time.sleep(0.01)

    program = Program("example", main, silence=0.2)
    program.start()
    try:
        time.sleep(0.3)
        eventually(program.alive)
        frozen.touch()
        eventually(lambda: not program.alive())
    finally:
        program.stop()
