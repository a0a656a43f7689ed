import pytest

from tests.support.instance import Instance


@pytest.fixture
def instances(tmp_path):
    """Makes instances that are not started yet, and stops them afterwards."""
    made = []

    def make(**options):
        made.append(Instance(tmp_path / f"instance {len(made)}", **options))
        return made[-1]

    yield make
    for instance in reversed(made):
        instance.stop()
