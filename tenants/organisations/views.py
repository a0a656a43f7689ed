from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.forms import ServiceForm
from tenants.console.links import org_redirect
from tenants.console.paging import paged
from tenants.console.reach import ReachForm
from tenants.operators.roles import Role
from tenants.organisations import children, rules
from tenants.organisations.forms import LimitsForm, RuleForm, SettingsForm, conditions_written
from tenants.organisations.schemas import ChildIn, ChildPatch, OrganisationPatch
from tenants.organisations.services import organisation_update, sets_ceiling
from tenants.subjects.rules import SubjectRule
from tenants.usage.summary import month_totals


@console
def general(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _settings(request, actor, SettingsForm, "general")


@console
def limits(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _settings(request, actor, LimitsForm, "limits")


def _settings(request: HttpRequest, actor: Actor, kind: type[ServiceForm], tab: str) -> HttpResponse:
    actor.need(role=Role.ADMINISTRATOR)
    form = kind.of(request, vars(actor.organisation))
    if form.submit(lambda data: organisation_update(actor, OrganisationPatch.parse(data))):
        messages.success(request, _("The settings are saved."))
        return redirect(request.path)
    return form.page(request, f"organisations/{tab}.html", {"sets_ceiling": sets_ceiling(actor)})


@console
def rule_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need(role=Role.ADMINISTRATOR)
    rows = [
        (
            rule_id,
            conditions_written(rule["when"]),
            [rule["allow"].get(kind) for kind in ("agents", "models", "tools", "skills")],
        )
        for rule_id, rule in rules.rules_of(actor).items()
    ]
    return render(request, "organisations/rules.html", {"rows": rows})


@console
def rule(request: HttpRequest, actor: Actor, id: str | None = None) -> HttpResponse:
    actor.need_management()
    form = RuleForm.of(request, rules.rule_find(actor, id) if id and request.method != "POST" else None)
    if form.submit(lambda data: rules.rule_replace(actor, id, SubjectRule.parse(data))):
        return org_redirect(actor, "subject-rules")
    return form.page(request, "organisations/rule.html", {"is_new": id is None})


@require_POST
@console
def rule_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    actor.need_management()
    rules.rule_replace(actor, id, None)
    return org_redirect(actor, "subject-rules")


@console
def child_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    page = paged(request, children.child_list(actor))
    return render(request, "organisations/children.html", {"page": page, "rows": month_totals(page)})


@console
def child_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need_management()
    form = ReachForm.of(request, {"capabilities": list(actor.capabilities)})
    if form.submit(lambda data: children.child_create(actor, ChildIn.parse(data))):
        return org_redirect(actor, "children")
    return form.page(request, "organisations/child.html")


@console
def child(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    found = children.child_read(actor, id)
    form = ReachForm.of(request, vars(found))
    if form.submit(lambda data: children.child_update(actor, id, ChildPatch.parse(data))):
        messages.success(request, _("The settings are saved."))
        return org_redirect(actor, "children")
    return form.page(request, "organisations/child.html", {"child": found})
