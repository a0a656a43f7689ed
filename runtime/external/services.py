from runtime.credentials import need_same_origin, origin_of
from runtime.external.models import Credential
from runtime.external.schemas import EndpointIn
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.schemas import Json
from tenants.sealed import seal, unseal

SECRETS = {"api_key", "headers"}


def credentials_read(credential_id: str | None) -> Json:
    return _held(credential_id)["secrets"] if credential_id else {}


def credentials_write(actor: Actor, endpoint: EndpointIn, held_id: str | None) -> str | None:
    """The id of the endpoint's credentials. Those not sent again are kept, but only for the same hosts.

    The hosts are sealed in with them, so that no restore or merge of versions can pair them with another.
    """
    held = _held(held_id) if held_id else {"secrets": {}}
    sent = endpoint.model_dump(include=SECRETS & endpoint.model_fields_set)
    for name in sorted(held["secrets"].keys() - sent.keys()):
        need_same_origin(f"endpoint.{name}", held["origin"], endpoint.url)
        if set(endpoint.preview_hosts) - set(held["hosts"]):
            raise Invalid(f"endpoint.{name}", "A new host would get this, so send it again.")
    secrets = {name: value for name, value in (held["secrets"] | sent).items() if value}
    bound = {"secrets": secrets, "origin": origin_of(endpoint.url), "hosts": sorted(endpoint.preview_hosts)}
    if not secrets:
        return None
    if bound == held:
        return held_id
    return Credential.objects.create(organisation=actor.organisation, sealed=seal(bound)).id


def _held(credential_id: str) -> Json:
    return unseal(Credential.objects.get(pk=credential_id).sealed)
