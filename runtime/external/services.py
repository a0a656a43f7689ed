from django.utils.translation import gettext as _

from runtime.credentials import need_same_origin, origin_of
from runtime.external.models import Credential
from runtime.external.schemas import EndpointIn
from tenants.actors import Actor
from tenants.errors import Invalid
from tenants.schemas import Json
from tenants.sealed import KeyLost, seal, unseal

SECRETS = {"api_key", "headers"}


def credentials_read(credential_id: str | None) -> Json:
    return _held(credential_id)["secrets"] if credential_id else {}


def credentials_described(credential_id: str | None) -> Json:
    """For a page, which must also open when they cannot be read: that is where they are replaced."""
    try:
        secrets = credentials_read(credential_id)
    except KeyLost:
        return {"credentials_lost": True, "has_key": False, "header_names": []}
    names = list(secrets.get("headers", ()))
    return {"credentials_lost": False, "has_key": "api_key" in secrets, "header_names": names}


def credentials_write(actor: Actor, endpoint: EndpointIn, held_id: str | None) -> str | None:
    """The id of the endpoint's credentials. Those not sent again are kept, but only for the same hosts.

    The hosts are sealed in with them, so that no restore or merge of versions can pair them with another.
    """
    sent = endpoint.model_dump(include=SECRETS & endpoint.model_fields_set)
    held = _kept(held_id, sent)
    for name in sorted(held["secrets"].keys() - sent.keys()):
        need_same_origin(f"endpoint.{name}", held["origin"], endpoint.url)
        if set(endpoint.preview_hosts) - set(held["hosts"]):
            raise Invalid(f"endpoint.{name}", _("A new host would get this, so send it again."))
    secrets = {name: value for name, value in (held["secrets"] | sent).items() if value}
    bound = {"secrets": secrets, "origin": origin_of(endpoint.url), "hosts": sorted(endpoint.preview_hosts)}
    if not secrets:
        return None
    if bound == held:
        return held_id
    return Credential.objects.create(organisation=actor.organisation, sealed=seal(bound)).id


def _kept(credential_id: str | None, sent: Json) -> Json:
    """Unreadable ones go only when others are sent, since the key that opens them may yet be found."""
    try:
        return _held(credential_id) if credential_id else {"secrets": {}}
    except KeyLost as error:
        if not sent:
            raise Invalid("endpoint.api_key", error.detail) from None
        return {"secrets": {}}


def _held(credential_id: str) -> Json:
    return unseal(Credential.objects.get(pk=credential_id).sealed)
