"""A suite as a file. Defaults are left out, so that a diff shows only what someone chose."""

import json
import re
from itertools import chain
from typing import Any

import yaml

from evaluations.files.delimited import csv_write
from evaluations.files.documents import plain_value
from evaluations.files.schemas import SuiteFile, SuiteFormat
from evaluations.files.tables import rows_of
from evaluations.files.workbooks import xlsx_write
from evaluations.suites.models import NEEDS, Suite
from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.schemas import Json

_LINE_BREAKS = frozenset("\r\x85\u2028\u2029")
# libyaml writes an emoji as an escape, and the emitter that does not is five times slower.
# So what lies past U+FFFF goes through it as a private-use character and a number.
_ASTRAL = re.compile("[\ue000\U00010000-\U0010ffff]")
_STAND_IN = re.compile("\ue000([0-9a-f]{6})")


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    style = "|" if "\n" in text else None
    if not isinstance(plain_value(text), str) or text.isdecimal() or _LINE_BREAKS.intersection(text):
        style = '"'
    masked = _ASTRAL.sub(lambda match: f"\ue000{ord(match[0]):06x}", text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", masked, style)


_Dumper.add_representer(str, _text)


def suite_file(actor: Actor, suite: Suite, number: int | None) -> SuiteFile:
    """An agent that is deleted or out of the actor's reach stays an id."""
    actor.need(*NEEDS)
    content = suite.version_find(actor, number).content if number else suite.content
    names = dict(Agent.visible_to(actor).filter(pk__in=content["agents"]).values_list("id", "name"))
    shares_name = Suite.visible_to(actor).filter(name=suite.name).count() > 1
    own = {
        "id": suite.id if shares_name else None,
        "name": suite.name,
        "description": suite.description or "",
    }
    agents = [names.get(agent_id, agent_id) for agent_id in content["agents"]]
    return SuiteFile.parse(content | own | {"agents": agents, "concurrency": suite.concurrency})


def _document(suite: SuiteFile) -> Json:
    """A mock's null result looks like a default, but it is the answer."""
    document = suite.model_dump(mode="json", exclude_defaults=True)
    lists = (mocks for scenario in document["scenarios"] for mocks in scenario.get("tool_mocks", {}).values())
    for mock in chain.from_iterable(lists):
        if "error" not in mock:
            mock.setdefault("result", None)
    return document


def suite_write(suite: SuiteFile, file_format: SuiteFormat) -> bytes:
    document = _document(suite)
    if file_format == "yaml":
        masked = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)
        return _STAND_IN.sub(lambda match: chr(int(match[1], 16)), masked).encode()
    if file_format == "json":
        return f"{json.dumps(document, ensure_ascii=False, indent=2)}\n".encode()
    rows = rows_of(document["scenarios"])
    return csv_write(rows) if file_format == "csv" else xlsx_write(rows)
