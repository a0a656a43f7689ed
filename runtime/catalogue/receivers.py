from typing import Any

from django.dispatch import receiver
from django.utils.translation import gettext

from runtime.catalogue.connections import model_named
from tenants import signals
from tenants.actors import Actor
from tenants.errors import Invalid


@receiver(signals.model_named)
def _need_chat_model(actor: Actor, field: str, name: str, **_: Any) -> None:
    if (proper := model_named(actor.organisation, name, field, router=False)) != name:
        raise Invalid(field, gettext("Give the model's name, %(name)s, not its id.") % {"name": proper})
    actor.need_allowed("models", name)
