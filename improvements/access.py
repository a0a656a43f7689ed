"""Who may use improvements at all."""

from typing import Any

from django.conf import settings
from rest_framework.request import Request

from tenants.actors import Actor
from tenants.api.views import ApiViewSet
from tenants.errors import Forbidden, NotFound
from tenants.operators.roles import Role


def need_switched_on() -> None:
    if not settings.IMPROVEMENTS_ENABLED:
        raise NotFound("This installation does not run improvement analyses (CORE_IMPROVEMENTS_ENABLED).")


def need_improvements(actor: Actor, role: Role = Role.VIEWER) -> None:
    need_switched_on()
    actor.need("improvements", role=role)
    if actor.subject:
        raise Forbidden("An analysis belongs to the organisation, so these routes do not work for a person.")


class ImprovementsApi(ApiViewSet):
    capability = ("improvements",)
    for_people = False

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        need_switched_on()
        super().initial(request, *args, **kwargs)
        need_improvements(self.actor)
