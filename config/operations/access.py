"""Ways in for whoever can run commands on the server. Models can be imported only once Django is loaded."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from config import postgres
from config.home import OperationError
from config.server import startup
from tenants.errors import Refusal


def bootstrap(name: str) -> dict[str, str]:
    with _application():
        from tenants.organisations.schemas import OrganisationPatch
        from tenants.organisations.services import organisation_bootstrap

        key = organisation_bootstrap(OrganisationPatch.parse({"name": name}).name)
        return {"tenant_id": key.organisation_id, "key_id": key.id, "key": key.secret}


def recovery_link(email: str) -> str:
    with _application():
        from tenants.operators.accounts import recovery_path

        return settings.PUBLIC_URL + recovery_path(email)


@contextmanager
def _application() -> Iterator[None]:
    with postgres.reachable():
        startup.prepare()
        try:
            yield
        except Refusal as refusal:
            raise OperationError(refusal.detail) from refusal
        finally:
            connection.close()
