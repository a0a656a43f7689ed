"""Trying one scenario from the editor, as a preview run whose answers appear under its steps."""

from evaluations.checks.fields import check_line
from evaluations.runs.models import Run, StepResult, steps_of
from evaluations.runs.schemas import RunIn
from evaluations.runs.starting import runs_start
from evaluations.suites.models import Suite
from evaluations.suites.services import scenario_index
from runtime.turns.models import Response
from runtime.versions.models import Version
from tenants.actors import Actor
from tenants.schemas import Json


def scenario_try(actor: Actor, suite: Suite, version: Version, scenario_id: str, agent_id: str | None) -> Run:
    scenario = version.content["scenarios"][scenario_index(version.content, scenario_id)]
    agent_id = agent_id or version.content["agents"][0]
    data = RunIn.parse({"agent_id": agent_id, "evaluation_version": version.number, "scenarios": [scenario]})
    return runs_start(actor, suite, data)[0]


def answers_of(run: Run, skip: int = 0) -> dict[str, Json]:
    """By step id, the results that the run has counted, past the first `skip`."""
    results = list(run.results.filter(place=0, repeat=1).order_by("id")[skip : run.completed_steps])
    if not results:
        return {}
    steps = steps_of(run.scenarios[0])
    turns = Response.objects.only("status", "tool_calls").in_bulk([r.response_id for r in results])
    return {r.step_id: _answer(r, steps[r.position], turns.get(r.response_id)) for r in results}


def _answer(result: StepResult, step: Json, turn: Response | None) -> Json:
    """Without a whole answer the checks say nothing, and the step's own reason is shown in their place."""
    graded = result.checks if turn and turn.status == "completed" and result.status != "errored" else []
    checks = list(zip(map(check_line, step["checks"]), graded, strict=False))
    return {"result": result, "calls": turn and turn.tool_calls, "checks": checks}
