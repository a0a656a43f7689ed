from django.db.models import QuerySet

from tenants.api.views import ApiViewSet, endpoint
from tenants.keys import services
from tenants.keys.models import Key
from tenants.keys.schemas import KeyIn, KeyOut, KeyPatch, NewKeyOut


class KeyApi(ApiViewSet):
    capability = ("management",)
    for_people = False

    @endpoint(lists=KeyOut)
    def list(self) -> QuerySet[Key]:
        """List the organisation's keys."""
        return services.key_list(self.actor)

    @endpoint(body=KeyIn, returns=NewKeyOut, status=201)
    def create(self, body: KeyIn) -> Key:
        """Make a key. Its secret is shown this once."""
        return services.key_create(self.actor, body)

    @endpoint(returns=KeyOut)
    def retrieve(self, id: str) -> Key:
        """Read a key."""
        return services.key_read(self.actor, id)

    @endpoint(body=KeyPatch, returns=KeyOut)
    def partial_update(self, id: str, body: KeyPatch) -> Key:
        """Change or disable a key."""
        return services.key_update(self.actor, id, body)

    @endpoint(status=204)
    def destroy(self, id: str) -> None:
        """Delete a key."""
        services.key_delete(self.actor, id)
