"""A suite as a file. Defaults are left out, so that a diff shows only what someone chose."""

import json
from typing import Any, Literal

import yaml

from evaluations.files.cells import csv_write, xlsx_write
from evaluations.files.schemas import SuiteFile
from evaluations.files.tables import rows_of
from evaluations.files.trees import plain_value

SuiteFormat = Literal["yaml", "json", "csv", "xlsx"]
_LINE_BREAKS = frozenset("\r\x85\u2028\u2029")


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = "|" if "\n" in text else None
    if not isinstance(plain_value(text), str) or text.isdecimal() or _LINE_BREAKS.intersection(text):
        style = '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def suite_write(suite: SuiteFile, file_format: SuiteFormat) -> bytes:
    document = suite.model_dump(mode="json", exclude_defaults=True)
    if file_format == "yaml":
        return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6).encode()
    if file_format == "json":
        return f"{json.dumps(document, ensure_ascii=False, indent=2)}\n".encode()
    rows = rows_of(document["scenarios"])
    return csv_write(rows) if file_format == "csv" else xlsx_write(rows)
