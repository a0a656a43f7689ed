from runtime.credentials import need_same_origin
from runtime.external.models import Credential
from runtime.external.schemas import EndpointIn
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.schemas import Json
from tenants.sealed import seal, unseal

SECRETS = {"api_key", "headers"}


def credentials_read(credential_id: str | None) -> Json:
    return unseal(Credential.objects.get(pk=credential_id).sealed) if credential_id else {}


def credentials_write(
    actor: Actor, endpoint: EndpointIn, held_id: str | None, sent_to: Json | None
) -> str | None:
    """The id of the endpoint's credentials. Those not sent again are kept, but only for the same hosts."""
    held = credentials_read(held_id)
    sent = endpoint.model_dump(include=SECRETS & endpoint.model_fields_set)
    for name in sorted(held.keys() - sent.keys()) if sent_to else []:
        assert sent_to
        need_same_origin(f"endpoint.{name}", sent_to["url"], endpoint.url)
        if set(endpoint.preview_hosts) - set(sent_to["preview_hosts"]):
            raise Invalid(f"endpoint.{name}", "A new host would get this, so send it again.")
    secrets = {name: value for name, value in (held | sent).items() if value}
    if secrets == held:
        return held_id
    return (
        Credential.objects.create(organisation=actor.organisation, sealed=seal(secrets)).id
        if secrets
        else None
    )
