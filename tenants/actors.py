"""Who is acting: a key, an operator, or the organisation itself. All access questions are asked here."""

from dataclasses import dataclass
from functools import cached_property

from django.db import models
from django.utils.translation import gettext as _

from tenants.errors import CapabilityMissing, Forbidden, NotFound
from tenants.keys.models import Key
from tenants.operators.models import Operator
from tenants.operators.roles import Role, role_of, role_on
from tenants.organisations.models import Organisation
from tenants.policy import matches, matching
from tenants.schemas import Json
from tenants.subjects.rules import Subject, rules_allow


@dataclass(frozen=True)
class Actor:
    """`role` limits operators only. `token` marks a subject token, which acts through its key.

    `applying` is set while a proposal is applied, which writes drafts whoever asks for it.
    """

    organisation: Organisation
    key: Key | None = None
    user: Operator | None = None
    role: Role = Role.ADMINISTRATOR
    subject: Subject | None = None
    token: bool = False
    applying: bool = False

    @property
    def label(self) -> str:
        if self.key:
            return str(self.key.id)
        return f"operator:{self.user.pk}" if self.user else "auto"

    @property
    def sees_drafts(self) -> bool:
        return self.key is None or self.applying

    @property
    def key_id(self) -> str | None:
        return self.key.id if self.key else None

    @property
    def subject_id(self) -> str | None:
        return self.subject.id if self.subject else None

    @cached_property
    def bounds(self) -> list[Organisation | Key]:
        """Everything that carries a ceiling, a policy and a cap for this actor."""
        return [*self.organisation.lineage, *([self.key] if self.key else [])]

    @cached_property
    def capabilities(self) -> set[str]:
        held = set.intersection(*(set(bound.capabilities) for bound in self.bounds))
        return held & {"threads"} if self.token else held

    @cached_property
    def policies(self) -> list[Json]:
        return [bound.policy for bound in self.bounds if bound.policy]

    def has(self, *capabilities: str) -> bool:
        return self.capabilities.issuperset(capabilities)

    def holds(self, role: Role, on: models.Model | None = None) -> bool:
        """Whether the actor has the role, in the organisation or through a grant on this one object."""
        return self.role >= role or bool(self.user and on and role_on(self.user, on) >= role)

    def need(self, *capabilities: str, role: Role = Role.VIEWER, on: models.Model | None = None) -> None:
        for capability in capabilities:
            if capability not in self.capabilities:
                raise CapabilityMissing(f"This needs the capability {capability}.")
        if not self.holds(role, on):
            raise CapabilityMissing(_("This needs the role %(role)s.") % {"role": role.label.lower()})

    def need_oversight(self) -> None:
        """The guard on every management read."""
        self.need("management", role=Role.ADMINISTRATOR)

    def need_management(self) -> None:
        """The guard on every management write."""
        self.need_oversight()
        if self.key and any(above.key_management_reserved for above in self.key.organisation.lineage[1:]):
            raise Forbidden(_("The organisation above this one has reserved key management."))

    def allows(self, kind: str, name: str) -> bool:
        return all(matches(policy.get(kind), name) for policy in self.policies)

    def allowed(self, kind: str, column: str = "name") -> models.Q:
        """`allows`, as a filter."""
        return models.Q(*(q for policy in self.policies if (q := matching(policy.get(kind), column))))

    def may_use(self, kind: str, name: str) -> bool:
        """`allows`, within the rules for the person that the actor works for."""
        rules = self.organisation.subject_rules
        return self.allows(kind, name) and (not self.subject or rules_allow(rules, self.subject, kind, name))

    def need_allowed(self, kind: str, name: str) -> None:
        if not self.allows(kind, name):
            raise Forbidden(f"The policy does not allow the {kind.removesuffix('s')} {name}.")

    def need_usable(self, kind: str, name: str) -> None:
        self.need_allowed(kind, name)
        if not self.may_use(kind, name):
            raise Forbidden(f"The rules do not let this person use the {kind.removesuffix('s')} {name}.")


def operator_actor(user: Operator, tenant_id: str) -> Actor:
    organisation = Organisation.objects.filter(pk=tenant_id).first()
    role = role_of(user, organisation) if organisation else None
    if organisation is None or role is None:
        raise NotFound(_("There is no organisation %(tenant_id)s.") % {"tenant_id": tenant_id[:200]})
    return Actor(organisation, user=user, role=role)


def key_actor(subject: Subject | None = None, **which: str) -> Actor | None:
    """The actor for a key that exists, is enabled and has not expired."""
    key = Key.objects.select_related("organisation").filter(**which).first()
    return Actor(key.organisation, key=key, subject=subject) if key and key.is_active else None
