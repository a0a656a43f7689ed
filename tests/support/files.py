"""Suite files for tests."""

import base64
import io

import openpyxl
import pytest

from evaluations.files.reading import suite_read
from evaluations.files.sources import Source
from tenants.errors import Invalid

STEP = "scenarios:\n- title: A\n  steps:\n  - input: Hello\n"


def read(name, data, others=None, limit=32):
    files = {name: data, **(others or {})}
    return suite_read([Source(n, d.encode() if isinstance(d, str) else d) for n, d in files.items()], limit)


def refusal(name, data):
    with pytest.raises(Invalid) as raised:
        read(name, data)
    return raised.value.detail


def scenarios(parsed):
    return parsed.suite.model_dump(mode="json", exclude_defaults=True)["scenarios"]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    book.save(output := io.BytesIO())
    return output.getvalue()


def upload(data, name="suite.yaml", **fields):
    """The body of an import or of a file's run."""
    content = base64.b64encode(data.encode() if isinstance(data, str) else data).decode()
    return {"files": [{"name": name, "content": content, "encoding": "base64"}], **fields}


def suite_yaml(*expected, name="Support", agent="shop"):
    """A scenario for each text. The echoing model passes those that it is `said`: `said:expected`."""
    lines = [f"name: {name}", f"agents: [{agent}]", "scenarios:"]
    for number, pair in enumerate(expected, 1):
        said, _, wanted = pair.partition(":")
        check = f"{{kind: contains_text, expected: '{wanted or said}'}}"
        lines.append(f"- {{title: Case {number}, steps: [{{input: '{said}', checks: [{check}]}}]}}")
    return "\n".join(lines) + "\n"
