from tenants.api.views import ApiViewSet, endpoint
from tenants.organisations.models import Organisation
from tenants.organisations.schemas import OrganisationOut, OrganisationPatch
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
