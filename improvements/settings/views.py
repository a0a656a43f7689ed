from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from pydantic_core import to_json

from improvements.analyses.analyst import PREAMBLE
from improvements.analyses.gate import Gate, excerpts
from improvements.analyses.window import pseudonymiser_for
from improvements.pages import improvements_page
from improvements.pseudonymisation import placeholders
from improvements.settings.forms import SettingsForm
from improvements.settings.schemas import Settings
from improvements.settings.services import settings_of, settings_shown, settings_update
from runtime.turns.models import TRAFFIC, Thread
from tenants.actors import Actor
from tenants.organisations.schemas import OrganisationPatch
from tenants.organisations.services import organisation_update
from tenants.schemas import Json

OFFERED = 30


@improvements_page
def settings_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    now = settings_shown(actor) | {"analysis_model": actor.organisation.analysis_model}
    form = SettingsForm.of(request, now, actor=actor)
    if form.submit(lambda data: _save(actor, data)):
        messages.success(request, _("The settings are saved."))
        return redirect(request.path)
    return form.page(request, "improvements/settings.html", {"settings": now})


@improvements_page
def preview(request: HttpRequest, actor: Actor) -> HttpResponse:
    """One conversation, through the same gate as in an analysis."""
    actor.need("traces")
    recent = list(Thread.visible_to(actor).filter(origin__in=TRAFFIC).order_by("-id")[:OFFERED])
    chosen = request.GET.get("conversation", "").strip()
    thread = Thread.find(actor, chosen) if chosen else next(iter(recent), None)
    context: Json = {"threads": recent if thread in recent or thread is None else [thread, *recent]}
    if thread and (excerpt := excerpts([thread.id]).get(thread.id)):
        sent = Gate(pseudonymiser_for(settings_of(actor.organisation), thread.agent)).cleared(excerpt)
        context |= {"exchange": excerpt.messages, "sent": sent, "data": to_json(sent).decode()}
        context |= {"replaced": len(placeholders(sent)), "preamble": PREAMBLE.strip()}
    return render(request, "improvements/preview.html", context | {"thread": thread})


@transaction.atomic
def _save(actor: Actor, data: Json) -> None:
    model = {"analysis_model": data.pop("analysis_model")} if "analysis_model" in data else None
    settings_update(actor, Settings.parse(data))
    if model:
        organisation_update(actor, OrganisationPatch.parse(model))
