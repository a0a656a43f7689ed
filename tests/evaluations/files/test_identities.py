"""The ids that scenarios and steps get when a file has none."""

from evaluations.files.identities import ids_fill
from evaluations.files.schemas import SuiteFile


def test_ids_are_stable_when_steps_are_added_and_follow_the_stored_suite():
    def ids(inputs, stored=()):
        suite = SuiteFile.parse(
            {"name": "s", "scenarios": [{"title": "A", "steps": [{"input": i} for i in inputs]}]}
        )
        ids_fill(suite.scenarios, list(stored))
        return [suite.scenarios[0].id, *(step.id for step in suite.scenarios[0].steps)]

    before, after = ids(["yes", "yes"]), ids(["hello", "yes", "yes"])
    assert len(set(after)) == 4 and before == [after[0], *after[2:]]
    stored = {"id": "evs_1", "title": "A", "steps": [{"id": "evt_1", "input": "yes"}]}
    assert ids(["hello", "yes"], [stored])[::2] == ["evs_1", "evt_1"]
    assert ids(["caf\u00e9"]) == ids(["cafe\u0301"])
