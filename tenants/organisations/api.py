from django.db.models import QuerySet

from tenants.api.views import ApiViewSet, endpoint
from tenants.keys import services as keys
from tenants.keys.models import Key
from tenants.keys.schemas import KeyIn, KeyOut, KeyPatch, NewKeyOut
from tenants.organisations import children
from tenants.organisations.models import Organisation
from tenants.organisations.schemas import ChildIn, ChildPatch, OrganisationOut, OrganisationPatch
from tenants.organisations.services import organisation_update


class OrganisationApi(ApiViewSet):
    for_people = False

    @endpoint(returns=OrganisationOut)
    def retrieve(self) -> Organisation:
        """Read the caller's organisation."""
        return self.actor.organisation

    @endpoint(body=OrganisationPatch, returns=OrganisationOut, also=("management",))
    def partial_update(self, body: OrganisationPatch) -> Organisation:
        """Change the organisation's settings. The ceiling can only be lowered."""
        return organisation_update(self.actor, body)


class ChildApi(ApiViewSet):
    capability = ("management",)
    for_people = False

    @endpoint(lists=OrganisationOut)
    def list(self) -> QuerySet[Organisation]:
        """List the organisations directly below the caller's."""
        return children.child_list(self.actor)

    @endpoint(body=ChildIn, returns=OrganisationOut, status=201)
    def create(self, body: ChildIn) -> Organisation:
        """Make an organisation below the caller's."""
        return children.child_create(self.actor, body)

    @endpoint(returns=OrganisationOut)
    def retrieve(self, id: str) -> Organisation:
        """Read an organisation directly below the caller's."""
        return children.child_read(self.actor, id)

    @endpoint(body=ChildPatch, returns=OrganisationOut)
    def partial_update(self, id: str, body: ChildPatch) -> Organisation:
        """Set a child's name, ceiling, policy or cap."""
        return children.child_update(self.actor, id, body)


class ChildKeyApi(ApiViewSet):
    """A child's keys, managed from above. That is the only way for a key once key management is reserved."""

    capability = ("management",)
    for_people = False

    @endpoint(lists=KeyOut)
    def list(self, child_id: str) -> QuerySet[Key]:
        """List a child's keys."""
        return keys.key_list(children.actor_below(self.actor, child_id))

    @endpoint(body=KeyIn, returns=NewKeyOut, status=201)
    def create(self, child_id: str, body: KeyIn) -> Key:
        """Make a key of a child. Its secret is shown this once."""
        return keys.key_create(children.actor_below(self.actor, child_id), body)

    @endpoint(body=KeyPatch, returns=KeyOut)
    def partial_update(self, child_id: str, id: str, body: KeyPatch) -> Key:
        """Change or disable a child's key."""
        return keys.key_update(children.actor_below(self.actor, child_id), id, body)

    @endpoint(status=204)
    def destroy(self, child_id: str, id: str) -> None:
        """Delete a child's key."""
        keys.key_delete(children.actor_below(self.actor, child_id), id)
