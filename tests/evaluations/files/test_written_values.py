import pytest

from tests.support.files import upload, workbook

WRITTEN = ["007", "9223372036854775807", "1.50", "TRUE"]
ROWS = [["input", "contains_text"], *([text, text] for text in WRITTEN)]


@pytest.mark.parametrize("name", ["suite.csv", "suite.xlsx"])
def test_text_in_a_table_never_becomes_a_number(api, build, name):
    data = workbook(ROWS) if name.endswith("xlsx") else "\n".join(map(",".join, ROWS))
    made = api.post("/evaluations/import", upload(data, name, agents=[build.agent()["id"]]))
    stored = api.get(f"/evaluations/{made['evaluation_id']}/versions/1")["scenarios"]
    steps = [step for scenario in stored for step in scenario["steps"]]
    assert [[step["input"], step["checks"][0]["expected"]] for step in steps] == ROWS[1:]
