"""The ways into a new install: the first administrator, and the guest of the example."""

from datetime import timedelta
from urllib.parse import urlencode

from django.contrib.auth.hashers import make_password
from django.core import signing
from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Invalid
from tenants.locks import lock
from tenants.operators.accounts import dead_link, link_issue, password_set
from tenants.operators.models import Operator
from tenants.operators.roles import Role, founder_admit, role_assign
from tenants.operators.schemas import SetupIn
from tenants.organisations.models import Organisation
from tenants.organisations.services import organisation_create

LINK_LIFETIME = timedelta(days=7)


def is_set_up() -> bool:
    return Operator.objects.filter(is_founder=True).exists()


def setup_path() -> str | None:
    """The link that makes the first administrator. It is signed, so any web process accepts it."""
    return None if is_set_up() else reverse("setup", args=[_signer().sign("first")])


def need_setup_open(token: str) -> None:
    try:
        _signer().unsign(token, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        raise dead_link() from None
    if is_set_up():
        raise dead_link()


@transaction.atomic
def setup_complete(token: str, data: SetupIn) -> Actor:
    lock("setup")
    need_setup_open(token)
    if Operator.objects.filter(email=data.email).exists():
        raise Invalid("email", _("There already is an account with this address."))
    user = Operator(email=data.email, name=data.name, is_founder=True)
    password_set(user, data.password)
    tops = Organisation.objects.filter(parent=None)
    own = tops.filter(name=data.organisation).first() or organisation_create(data.organisation)
    for organisation in tops:
        role_assign(user, organisation, Role.ADMINISTRATOR)
        audit(Actor(organisation, user=user), "members.joined", user.label, role="administrator")
    return Actor(own, user=user)


@transaction.atomic
def guest_path(organisation: Organisation, next_path: str) -> str:
    """A link that signs in as this organisation's guest, who has no password. It ends the earlier link."""
    guest = {"name": "Guest", "is_guest": True, "password": make_password(None)}
    user, _made = Operator.objects.get_or_create(
        email=f"{organisation.id.lower()}@guest.invalid", defaults=guest
    )
    role_assign(user, organisation, Role.ADMINISTRATOR)
    founder_admit(organisation)
    path = reverse("guest", args=[link_issue(user, None, LINK_LIFETIME)])
    return f"{path}?{urlencode({'next': next_path}, safe='/')}"


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="setup", sep=".")
