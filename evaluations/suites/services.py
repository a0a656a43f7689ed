"""Writing one scenario. Each write is a version of the suite, so two writers at once both land."""

from evaluations.suites.content import scenario_prepare
from evaluations.suites.models import Suite
from evaluations.suites.scenarios import Scenario
from runtime.tools.models import secret_variables
from runtime.versions.services import version_write
from tenants.actors import Actor
from tenants.errors import Invalid, NotFound
from tenants.schemas import Json


def scenario_index(content: Json, scenario_id: str) -> int:
    for index, scenario in enumerate(content["scenarios"]):
        if scenario["id"] == scenario_id:
            return index
    raise NotFound(f"The evaluation has no scenario {scenario_id[:200]}.")


def scenario_add(actor: Actor, suite: Suite, data: Scenario, expected: int | None = None) -> Json:
    scenario = scenario_prepare(data.document(), secret_variables(actor.organisation))

    def append(content: Json) -> Json:
        if any(other["id"] == scenario["id"] for other in content["scenarios"]):
            raise Invalid("id", "The evaluation already has a scenario with this id.")
        return content | {"scenarios": [*content["scenarios"], scenario]}

    version_write(actor, suite, append, expected=expected)
    return scenario


def scenario_replace(
    actor: Actor, suite: Suite, scenario_id: str, data: Scenario, expected: int | None = None
) -> Json:
    if data.id not in (None, scenario_id):
        raise Invalid("id", "This is not the id in the path.")
    scenario = scenario_prepare(data.document(), secret_variables(actor.organisation)) | {"id": scenario_id}
    version_write(actor, suite, lambda content: _spliced(content, scenario_id, [scenario]), expected=expected)
    return scenario


def scenario_delete(actor: Actor, suite: Suite, scenario_id: str, expected: int | None = None) -> None:
    version_write(actor, suite, lambda content: _spliced(content, scenario_id, []), expected=expected)


def _spliced(content: Json, scenario_id: str, replacement: list[Json]) -> Json:
    scenarios, index = content["scenarios"], scenario_index(content, scenario_id)
    return content | {"scenarios": [*scenarios[:index], *replacement, *scenarios[index + 1 :]]}
