from config.home import OperationError
from tenants.errors import Invalid
from tenants.organisations.schemas import OrganisationPatch
from tenants.organisations.services import organisation_bootstrap


def bootstrap(name: str) -> dict[str, str]:
    try:
        key = organisation_bootstrap(OrganisationPatch.parse({"name": name}).name)
    except Invalid as refusal:
        raise OperationError(refusal.detail) from refusal
    return {"tenant_id": key.organisation_id, "key_id": key.id, "key": key.secret}
