"""A file held against the organisation: the suite that it stands for, and the agents that it names."""

from django.conf import settings
from django.db.models import Q
from django.utils.translation import gettext

from evaluations.files.reading import Parsed, suite_read
from evaluations.files.schemas import SuiteFile, Upload
from evaluations.files.sources import Notice
from evaluations.suites.models import Suite
from runtime.agents.models import Agent
from tenants.actors import Actor
from tenants.errors import Conflict, Invalid
from tenants.schemas import Json

_DEFINITIONS = (
    "This server's own agents and models are used. Those that the file defines serve only "
    "a run on a throw-away instance."
)


def files_read(files: list[Upload], **overrides: object) -> Parsed:
    parsed = suite_read([upload.source() for upload in files], settings.MAX_SCENARIOS)
    if parsed.suite.models or parsed.suite.tools or parsed.suite.agents != parsed.suite.agent_names:
        parsed.notices.append(
            Notice(level="info", file=files[0].name, line=None, place=files[0].name, message=_DEFINITIONS)
        )
    for name, value in overrides.items():
        if value is not None:
            setattr(parsed.suite, name, value)
            parsed.tree.marks.pop(name, None)
    return parsed


def namesake_of(actor: Actor, file: SuiteFile) -> Suite | None:
    named = Suite.listed(actor).filter(name=file.name)
    found = list(named.filter(pk=file.id or "")) or list(named[:2])
    if len(found) > 1:
        raise Conflict(
            gettext("More than one suite is named %(name)s. Put the id of one in the file, or rename it.")
            % {"name": file.name}
        )
    return found[0] if found else None


def fields_from(actor: Actor, parsed: Parsed, suite: Suite | None) -> Json:
    """Our own files hold a whole suite. The other formats replace only what they have a place for."""
    file = parsed.suite
    if not file.scenarios and parsed.dialect != "trialcore":
        reasons = [
            f"{notice.place}: {notice.message}" for notice in parsed.notices if notice.level == "warning"
        ]
        raise Invalid("files", " ".join(["No scenario could be read.", *reasons[:5]]))
    scenarios = [scenario.document() for scenario in file.scenarios]
    fields: Json = {"name": file.name, "agents": _agent_ids(actor, file, suite), "scenarios": scenarios}
    for name in ("description", "judge_model", "concurrency"):
        value, was = getattr(file, name) or None, getattr(suite, name, None)
        if value or (parsed.dialect == "trialcore" and was != ""):
            fields[name] = value
    return fields


def _agent_ids(actor: Actor, file: SuiteFile, suite: Suite | None) -> list[str]:
    linked, wanted = suite.content["agents"] if suite else [], file.agent_names
    if not wanted and not linked:
        raise Invalid("agents", gettext("The file names no agent. Choose at least one."))
    agents = Agent.visible_to(actor).filter(Q(name__in=wanted) | Q(pk__in=wanted)).values_list("name", "id")
    ids = dict(agents) | {agent_id: agent_id for agent_id in [*linked, *(agent_id for _, agent_id in agents)]}
    if unknown := [name for name in wanted if name not in ids]:
        raise Invalid(
            "agents",
            gettext("There is no agent named %(name)s. Make it, or choose another.") % {"name": unknown[0]},
        )
    return list(dict.fromkeys(ids[name] for name in wanted)) or linked
