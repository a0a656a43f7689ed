from rest_framework.response import Response

from runtime.catalogue import services
from runtime.catalogue.models import ChatModel
from runtime.catalogue.schemas import ModelIn, ModelOut, ModelPatch
from runtime.versions.schemas import NameFilter
from tenants.api.views import ApiViewSet, endpoint

WRITE = ("management",)


class ModelApi(ApiViewSet):
    for_people = False

    @endpoint(query=NameFilter, lists=ModelOut)
    def list(self, query: NameFilter) -> Response:
        """List the models that the policy allows."""
        found = services.model_list(self.actor, query)
        data = [ModelOut.model_validate(model) for model in found.rows]
        return Response({"object": "list", "data": data, "next_cursor": found.next_cursor})

    @endpoint(body=ModelIn, returns=ModelOut, status=201, also=WRITE)
    def create(self, body: ModelIn) -> ChatModel:
        """Add a model, or a router over several."""
        return services.model_create(self.actor, body)

    @endpoint(returns=ModelOut)
    def retrieve(self, id: str) -> ChatModel:
        """Read a model."""
        return services.model_read(self.actor, id)

    @endpoint(body=ModelPatch, returns=ModelOut, also=WRITE)
    def partial_update(self, id: str, body: ModelPatch) -> ChatModel:
        """Change a model. Its name stays, since everything else refers to it."""
        return services.model_update(self.actor, id, body)

    @endpoint(status=204, also=WRITE)
    def destroy(self, id: str) -> None:
        """Delete a model that no router and no agent's latest version uses."""
        services.model_delete(self.actor, id)
