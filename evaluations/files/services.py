"""Importing, exporting and running suite files."""

from collections import Counter

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from evaluations.files.fitting import located
from evaluations.files.identities import ids_fill
from evaluations.files.reading import Parsed, suite_read
from evaluations.files.schemas import FileRunIn, ImportIn, ImportOut, ScenarioCounts, SuiteFile, Upload
from evaluations.files.sources import Notice
from evaluations.runs.models import Run
from evaluations.runs.services import need_starter, run_queue
from evaluations.runs.starting import definition_at, runner_for
from evaluations.suites.content import scenarios_prepare
from evaluations.suites.models import NEEDS, Suite
from runtime.agents.models import Agent
from runtime.catalogue.connections import model_named
from runtime.versions.merge import same
from runtime.versions.services import versioned_create, versioned_update
from tenants.actors import Actor
from tenants.errors import Conflict, Invalid, Refusal
from tenants.locks import lock
from tenants.schemas import Json

_DEFINITIONS = (
    "This server's own agents and models are used. Those that the file defines serve only "
    "a run on a throw-away instance."
)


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


def suite_import(actor: Actor, data: ImportIn) -> ImportOut:
    """A dry run does the same writes and rolls them back, so it cannot disagree with the real thing."""
    actor.need(*NEEDS)
    parsed = _read(data.files, name=data.name, agents=data.agents, judge_model=data.judge_model)
    result = ImportOut(
        dry_run=data.dry_run,
        dialect=parsed.dialect,
        scenarios=_counts(parsed.suite, []),
        notices=parsed.notices,
        missing_files=parsed.missing,
        suite=parsed.suite,
    )
    try:
        with transaction.atomic():
            _write(actor, parsed, data, result)
            transaction.set_rollback(data.dry_run)
    except Refusal as refusal:
        if not data.dry_run:
            raise
        result.obstacle = _obstacle(refusal)
    return result


def _obstacle(refusal: Refusal) -> str:
    """A message about a whole file or about its agents needs no path."""
    return refusal.detail.removeprefix("files: ").removeprefix("agents: ")


def _read(files: list[Upload], **overrides: object) -> Parsed:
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


def _write(actor: Actor, parsed: Parsed, data: ImportIn, result: ImportOut) -> None:
    lock("suite name", f"{actor.organisation.id} {parsed.suite.name}")
    suite = _target(actor, parsed.suite, data)
    stored = suite.content["scenarios"] if suite else []
    ids_fill(parsed.suite.scenarios, stored)
    result.scenarios, result.evaluation_id = _counts(parsed.suite, stored), suite.id if suite else None
    before = suite and _state(suite, suite.shown.number)
    try:
        fields = _fields(actor, parsed, suite)
        version = versioned_update(actor, suite, fields) if suite else versioned_create(actor, Suite, fields)
    except Invalid as refusal:
        raise located(refusal, parsed.tree) from None
    is_same = before == _state(version.parent, version.number) and not version.is_draft
    result.action = "created" if not suite else "unchanged" if is_same else "updated"
    if not data.dry_run:
        result.evaluation_id, result.version = version.parent_id, version.number


def _state(suite: Suite, number: int) -> list[object]:
    return [number, *(getattr(suite, name) for name in Suite.row_fields)]


def _target(actor: Actor, file: SuiteFile, data: ImportIn) -> Suite | None:
    if data.evaluation_id:
        suite = Suite.find(actor, data.evaluation_id, field="evaluation_id")
        file.name = data.name or suite.name
        return suite
    if (namesake := _namesake(actor, file)) and not data.replace:
        raise Conflict(f"There is already a suite named {file.name}. Give another name, or replace it.")
    return namesake


def _namesake(actor: Actor, file: SuiteFile) -> Suite | None:
    named = Suite.listed(actor).filter(name=file.name)
    found = list(named.filter(pk=file.id or "")) or list(named[:2])
    if len(found) > 1:
        raise Conflict(
            f"More than one suite is named {file.name}. Put the id of one in the file, or rename it."
        )
    return found[0] if found else None


def _fields(actor: Actor, parsed: Parsed, suite: Suite | None) -> Json:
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
        raise Invalid("agents", "The file names no agent. Choose at least one.")
    agents = Agent.visible_to(actor).filter(Q(name__in=wanted) | Q(pk__in=wanted)).values_list("name", "id")
    ids = dict(agents) | {agent_id: agent_id for agent_id in [*linked, *(agent_id for _, agent_id in agents)]}
    if unknown := [name for name in wanted if name not in ids]:
        raise Invalid("agents", f"There is no agent named {unknown[0]}. Make it, or choose another.")
    return list(dict.fromkeys(ids[name] for name in wanted)) or linked


def _counts(file: SuiteFile, stored: list[Json]) -> ScenarioCounts:
    known = {scenario["id"]: scenario for scenario in stored}
    counts = Counter(
        "added" if new.id not in known else "same" if same(new.document(), known[new.id]) else "changed"
        for new in file.scenarios
    )
    removed = len(known) - counts["same"] - counts["changed"]
    return ScenarioCounts(
        added=counts["added"], changed=counts["changed"], same=counts["same"], removed=removed
    )


def file_run(actor: Actor, data: FileRunIn) -> list[Run]:
    """Preview runs, which publish nothing. A suite of the same name lends its key and its ids."""
    parsed = _read(data.files, judge_model=data.judge_model, agents=data.agent_id and [data.agent_id])
    suite = _namesake(actor, parsed.suite)
    need_starter(actor, suite)
    if not data.partial and (lost := next((n for n in parsed.notices if n.level == "warning"), None)):
        raise Invalid("partial", f"{lost.place}: {lost.message} Set partial to run the rest.")
    ids_fill(parsed.suite.scenarios, suite.content["scenarios"] if suite else [])
    try:
        fields = _fields(actor, parsed, suite)
        fields["scenarios"] = scenarios_prepare(actor, fields["scenarios"], [])
    except Invalid as refusal:
        raise located(refusal, parsed.tree) from None
    return _queue(
        actor, suite, (suite.content | {"concurrency": suite.concurrency} if suite else {}) | fields, data
    )


@transaction.atomic
def _queue(actor: Actor, suite: Suite | None, content: Json, data: FileRunIn) -> list[Run]:
    if len(content["agents"]) > 1 and (data.agent_version or data.endpoint_url):
        raise Invalid("agent_id", "Say which agent the version or the endpoint is for.")
    runner, judge = runner_for(actor, suite), content.get("judge_model")
    shared: Json = {
        "suite": suite,
        "suite_version": suite and suite.version,
        "judge_model": judge and model_named(actor.organisation, judge, "judge_model"),
        "concurrency": content.get("concurrency"),
        "repeats": data.repeats,
        "purpose": "preview",
        "hidden": actor.user is not None,
    }
    runs = []
    for agent in (Agent.find(actor, agent_id, field="agents") for agent_id in content["agents"]):
        pinned = agent.version_find(actor, data.agent_version, field="agent_version")
        definition = definition_at(pinned.content, data.endpoint_url)
        runs.append(
            run_queue(
                actor, runner, agent, definition, content["scenarios"], agent_version=pinned.number, **shared
            )
        )
    return runs
