from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from tenants.keys.models import Key
from tenants.operators.models import Operator


def names_of(labels: Iterable[str | None], **of_keys: Any) -> dict[str, str]:
    """Who stands behind each recorded actor (`operator:7`, a key's id, `auto`), in at most two queries."""
    names = {label: label for label in labels if label}
    people = [label.removeprefix("operator:") for label in names if label.startswith("operator:")]
    keys = Key.objects.filter(pk__in=[n for n in names if n.startswith(f"{Key.prefix}_")], **of_keys)
    names |= {user.label: str(user) for user in Operator.objects.filter(pk__in=people)}
    return names | dict(keys.values_list("id", "name")) | {"auto": _("Automatic")}
