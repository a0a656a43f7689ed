from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from evaluations.runs.models import Run, steps_of
from evaluations.suites.forms import NEW_KEY, SuiteForm
from evaluations.suites.models import NEEDS, Suite
from evaluations.suites.reading import PAGE, agents_of, matching, suite_find, suites_summarised
from evaluations.suites.schemas import SuiteIn, SuitePatch
from runtime.agents.models import Agent
from runtime.catalogue.models import ChatModel
from runtime.versions.drafts import draft_write, version_edited
from runtime.versions.merge import merge
from runtime.versions.models import Version
from runtime.versions.services import split, versioned_create, versioned_delete, versioned_update
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect
from tenants.console.paging import paged, query_of
from tenants.ids import new_id
from tenants.keys.models import Key
from tenants.keys.schemas import KeyIn
from tenants.keys.services import key_create
from tenants.operators.roles import Role
from tenants.schemas import Json, Number, Query


class Search(Query):
    q: str = ""
    draft: Number | None = None


@console
def suite_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    query = query_of(request, Search).q
    page = paged(request, suites_summarised(actor).filter(name__icontains=query.strip()))
    runs = Run.objects.select_related("agent").in_bulk([suite.run_id for suite in page])
    rows = [(suite, runs.get(suite.run_id)) for suite in page]
    return render(request, "suites/list.html", {"page": page, "rows": rows, "q": query})


@console
def suite_detail(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    suite, query = suite_find(actor, id), query_of(request, Search).q
    content = suite.content
    page = Paginator(matching(content["scenarios"], query), PAGE).get_page(request.GET.get("page"))
    context = {
        "suite": suite,
        "content": content,
        "agents": agents_of(actor, content["agents"]),
        "key": Key.visible_to(actor).filter(pk=suite.run_as_key_id).first(),
        "page": page,
        "rows": [(each, sum(len(step["checks"]) for step in steps_of(each))) for each in page],
        "q": query,
        "new_id": new_id("evs"),
    }
    return render(request, "suites/detail.html", context)


@console
def suite_new(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.need(*NEEDS, role=Role.EDITOR)
    agent = _only(Agent.visible_to(actor).values_list("id", flat=True))
    initial: Json = {"run_as_key_id": NEW_KEY, "agents": request.GET.getlist("agent") or [agent]}
    initial["judge_model"] = _only(ChatModel.visible_to(actor).values_list("name", flat=True))
    form = SuiteForm.of(request, initial, actor=actor)
    if form.submit(lambda data: _create(actor, data)):
        return org_redirect(actor, "suite-edit", form.result.parent_id)
    return form.page(request, "suites/new.html", {"any_agent": Agent.visible_to(actor).exists()})


@console
def suite_settings(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    suite, number = suite_find(actor, id), query_of(request, Search).draft
    actor.need(role=Role.EDITOR, on=suite)
    content = version_edited(actor, suite, number).content
    opened = {name: getattr(suite, name) for name in Suite.row_fields}
    opened |= {name: content[name] for name in ("agents", "judge_model")}
    offered = {"run_as_key_id": opened["run_as_key_id"] or NEW_KEY} if "for_runs" in request.GET else {}
    form = SuiteForm.of(request, opened | offered | {"opened": opened}, actor=actor)
    if not form.submit(lambda data: _update(actor, suite, number, data, opened)):
        return form.page(request, "suites/settings.html", {"suite": suite})
    if form.result and form.result.is_draft:
        messages.success(request, _("Saved. The agents and the judge change when this draft is published."))
        return org_redirect(actor, "suite-version", id, form.result.number)
    messages.success(request, _("Saved."))
    return org_redirect(actor, "suite", id)


@require_POST
@console
def suite_delete(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    versioned_delete(actor, suite_find(actor, id))
    messages.success(request, _("The suite is deleted."))
    return org_redirect(actor, "suites")


def _only(choices: QuerySet[Any, str]) -> str | None:
    """Where there is nothing to choose, the choice is made."""
    first = list(choices[:2])
    return first[0] if len(first) == 1 else None


@transaction.atomic
def _create(actor: Actor, data: Json) -> Version:
    del data["opened"]
    return versioned_create(actor, Suite, _with_key(actor, SuiteIn.parse(data).document()))


@transaction.atomic
def _update(actor: Actor, suite: Suite, number: int | None, data: Json, now: Json) -> Version | None:
    """Only what the person changed since the form was `opened` is written, so another's changes stay."""
    opened = data.pop("opened")
    was_fields, was = split(Suite, opened if isinstance(opened, dict) else now)
    fields, mine = split(Suite, _with_key(actor, SuitePatch.parse(data).document()))
    versioned_update(
        actor, suite, {name: value for name, value in fields.items() if value != was_fields.get(name)}
    )
    if sorted(mine["agents"]) == sorted(map(str, was.get("agents") or ())):
        mine["agents"] = was["agents"]  # The boxes come in the order of the page, which is no change.
    if mine == was:
        return None
    return draft_write(actor, suite, number, lambda theirs: merge(was, mine, theirs, "ours").content)


def _with_key(actor: Actor, data: Json) -> Json:
    """Nobody is shown the new key's secret, so it can do nothing but carry runs."""
    if data["run_as_key_id"] != NEW_KEY:
        return data
    name = _("Runs of %(suite)s") % {"suite": data["name"][:150]}
    return data | {"run_as_key_id": key_create(actor, KeyIn(name=name, capabilities=["threads"])).id}
