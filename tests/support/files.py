"""Suite files for tests."""

import io

import openpyxl
import pytest

from evaluations.files.reading import suite_read
from evaluations.files.sources import Source
from tenants.errors import Invalid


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
