"""Running a file without storing it."""

from django.db import transaction

from evaluations.files.fitting import located
from evaluations.files.identities import ids_fill
from evaluations.files.resolving import fields_from, files_read, namesake_of
from evaluations.files.schemas import FileRunIn
from evaluations.runs.models import Run
from evaluations.runs.services import need_starter, run_queue
from evaluations.runs.starting import definition_at, runner_for
from evaluations.suites.content import scenarios_prepare
from evaluations.suites.models import Suite
from runtime.agents.models import Agent
from runtime.catalogue.connections import model_named
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.schemas import Json


def file_run(actor: Actor, data: FileRunIn) -> list[Run]:
    """Preview runs, which publish nothing. A suite of the same name lends its key, ids and concurrency."""
    parsed = files_read(data.files, judge_model=data.judge_model, agents=data.agent_id and [data.agent_id])
    suite = namesake_of(actor, parsed.suite)
    need_starter(actor, suite)
    if not data.partial and (lost := next((n for n in parsed.notices if n.level == "warning"), None)):
        raise Invalid("partial", f"{lost.place}: {lost.message} Set partial to run the rest.")
    ids_fill(parsed.suite.scenarios, suite.content["scenarios"] if suite else [])
    try:
        fields = fields_from(actor, parsed, suite)
        fields["scenarios"] = scenarios_prepare(actor, fields["scenarios"], [])
    except Invalid as refusal:
        raise located(refusal, parsed.tree) from None
    return _queue(actor, suite, (suite.content if suite else {}) | fields, data)


@transaction.atomic
def _queue(actor: Actor, suite: Suite | None, content: Json, data: FileRunIn) -> list[Run]:
    data.need_one_agent(content["agents"])
    runner, judge = runner_for(actor, suite), content.get("judge_model")
    shared: Json = {
        "suite": suite,
        "suite_version": suite and suite.version,
        "judge_model": judge and model_named(actor.organisation, judge, "judge_model"),
        "concurrency": content.get("concurrency") or (suite and suite.concurrency),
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
