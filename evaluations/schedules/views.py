from itertools import islice

from django.contrib import messages
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.timezone import now
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from evaluations.schedules import services
from evaluations.schedules.forms import ClockForm, ScheduleForm
from evaluations.schedules.models import Firing, Schedule
from evaluations.schedules.schemas import ScheduleIn, ScheduleOut, SchedulePatch
from evaluations.suites.models import Suite
from tenants.actors import Actor
from tenants.clock import moments
from tenants.console.access import console
from tenants.console.links import org_redirect, org_url
from tenants.console.paging import paged
from tenants.operators.roles import Role


@console
def schedules(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "schedules/list.html", {"page": paged(request, _listed(actor))})


@console
def suite_schedules(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    suite = Suite.find(actor, id)
    page = paged(request, _listed(actor).filter(suite=suite))
    return render(request, "schedules/of_suite.html", {"suite": suite, "page": page})


@console
def schedule_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need("schedules")
    initial = {
        "evaluation_id": request.GET.get("suite"),
        "cron": "0 3 * * *",
        "timezone": "UTC",
        "enabled": True,
    }
    if not any(actor.holds(Role.EDITOR, suite) for suite in Suite.visible_to(actor)):
        actor.need(role=Role.EDITOR)
    form = ScheduleForm.of(request, initial, actor=actor)
    if form.submit(
        lambda data: services.schedule_create(actor, ScheduleIn.parse(data | {"kind": "evaluation"}))
    ):
        return org_redirect(actor, "schedule", form.result.id)
    context = {
        "title": _("New schedule"),
        "lead": _("The suite runs under the key that its settings name, once for each of its agents."),
        "submit": _("Add the schedule"),
        "back": org_url(actor, "schedules"),
        "back_label": _("Schedules"),
    }
    return form.page(request, "schedules/new.html", context)


@console
def schedule(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    row = services.schedule_read(actor, id)
    form = ClockForm.of(request, ScheduleOut.model_validate(row).model_dump())
    if form.submit(lambda data: services.schedule_update(actor, id, SchedulePatch.parse(data))):
        messages.success(request, _("Schedule saved."))
        return org_redirect(actor, "schedule", id)
    coming = list(islice(moments(row.cron, row.timezone, now()), 3)) if row.enabled else []
    context = {"schedule": row, "coming": coming, "page": paged(request, row.firings.all())}
    return form.page(request, "schedules/schedule.html", context)


@require_POST
@console
def schedule_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    services.schedule_delete(actor, id)
    messages.success(request, _("Schedule deleted."))
    return org_redirect(actor, "schedules")


def _listed(actor: Actor) -> QuerySet[Schedule]:
    last = Firing.objects.filter(schedule=OuterRef("pk")).order_by("-fired_for")[:1]
    latest = {f"last_{name}": Subquery(last.values(name)) for name in ("fired_for", "outcome", "reason")}
    return services.schedule_list(actor).select_related("suite").annotate(**latest)
