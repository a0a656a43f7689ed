"""A mock with a misspelt name lets the real tool be called, and a misspelt forbidden tool always passes."""

import re

from django.utils.translation import gettext as _

from evaluations.runs.models import steps_of
from runtime.agents.models import Agent
from runtime.tools.models import Tool
from runtime.tools.schemas import BUILT_IN
from tenants.errors import Invalid
from tenants.schemas import Json


def need_spelt_right(agent: Agent, tools: list[str], scenarios: list[Json]) -> None:
    """Another agent's tool is no slip, and neither is a name that stands beside the one it resembles."""
    own = {*tools, *BUILT_IN}
    strays = {
        (name, frozenset(names & own)): scenario["title"]
        for scenario in scenarios
        for names in (set(scenario["tool_mocks"]), _forbidden(scenario))
        for name in names - own
    }
    if not strays or not tools:
        return
    known = set(Tool.objects.filter(organisation_id=agent.organisation_id).values_list("name", flat=True))
    meant = {spelling: tool for tool in tools for spelling in _spellings(tool)}
    for (name, beside), title in strays.items():
        if name not in known and (
            close := {meant[each] for each in _spellings(name) & meant.keys()} - beside
        ):
            message = _("“%(title)s” names the tool “%(name)s”, which does not exist. Did you mean %(tool)s?")
            raise Invalid("scenarios", message % {"title": title, "name": name, "tool": min(close)})


def _spellings(name: str) -> set[str]:
    """Two names share one if they differ in case, separators or a letter.

    The first letter and digits tell real tools apart, as in get_plan and set_plan, or find_v1 and find_v2.
    """
    bare = re.sub(r"[\W_]", "", name.lower())
    return {bare, *(bare[:n] + bare[n + 1 :] for n in range(1, len(bare)) if bare[n].isalpha())}


def _forbidden(scenario: Json) -> set[str]:
    checks = (check for step in steps_of(scenario) for check in step["checks"])
    return {check["expected"] for check in checks if check["kind"] == "must_not_use_tool"}
