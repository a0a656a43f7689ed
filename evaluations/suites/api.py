from evaluations.suites import services
from evaluations.suites.models import NEEDS, Suite
from evaluations.suites.scenarios import Scenario
from evaluations.suites.schemas import ScenarioOut
from runtime.versions.api import if_match
from runtime.versions.drafts import version_edited
from tenants.api.views import ApiViewSet, endpoint
from tenants.schemas import Json


class ScenarioApi(ApiViewSet):
    capability = NEEDS
    lookup_url_kwarg = "scenario_id"

    @endpoint(body=Scenario, returns=ScenarioOut, status=201)
    def create(self, id: str, body: Scenario) -> Json:
        """Append a scenario to an evaluation."""
        return services.scenario_add(self.actor, Suite.find(self.actor, id), body, if_match(self.request))

    @endpoint(returns=ScenarioOut)
    def retrieve(self, id: str, scenario_id: str) -> Json:
        """Read a scenario. An operator reads it from their open draft, where their writes go."""
        content = version_edited(self.actor, Suite.find(self.actor, id), None).content
        return content["scenarios"][services.scenario_index(content, scenario_id)]

    @endpoint(body=Scenario, returns=ScenarioOut)
    def update(self, id: str, scenario_id: str, body: Scenario) -> Json:
        """Replace a scenario whole. Send a step's id to keep its results tied to it."""
        suite = Suite.find(self.actor, id)
        return services.scenario_replace(self.actor, suite, scenario_id, body, if_match(self.request))

    @endpoint(status=204)
    def destroy(self, id: str, scenario_id: str) -> None:
        """Delete a scenario."""
        services.scenario_delete(self.actor, Suite.find(self.actor, id), scenario_id, if_match(self.request))
