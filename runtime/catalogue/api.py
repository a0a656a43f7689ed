from django.db.models import QuerySet

from runtime.catalogue import services
from runtime.catalogue.models import ChatModel
from runtime.catalogue.schemas import ModelIn, ModelOut, ModelPatch
from runtime.versions.schemas import NameFilter
from tenants.api.views import ApiViewSet, endpoint

WRITE = ("management",)


class ModelApi(ApiViewSet):
    for_people = False

    @endpoint(query=NameFilter, lists=ModelOut)
    def list(self, query: NameFilter) -> QuerySet[ChatModel]:
        """List the models that the policy allows."""
        return ChatModel.visible_to(self.actor).filter(**query.filters())

    @endpoint(body=ModelIn, returns=ModelOut, status=201, also=WRITE)
    def create(self, body: ModelIn) -> ChatModel:
        """Add a model, or a router over several."""
        return services.model_create(self.actor, body)

    @endpoint(returns=ModelOut)
    def retrieve(self, id: str) -> ChatModel:
        """Read a model."""
        return ChatModel.find(self.actor, id)

    @endpoint(body=ModelPatch, returns=ModelOut, also=WRITE)
    def partial_update(self, id: str, body: ModelPatch) -> ChatModel:
        """Change a model. Its name stays, since everything else refers to it."""
        return services.model_update(self.actor, id, body)

    @endpoint(status=204, also=WRITE)
    def destroy(self, id: str) -> None:
        """Delete a model."""
        services.model_delete(self.actor, id)
