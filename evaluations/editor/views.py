"""The draft editor. Every action posts the whole form, which is kept before anything can refuse it."""

from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from django_htmx.http import replace_url
from pydantic import Field

from evaluations.checks import KINDS
from evaluations.editor.arranging import arrange
from evaluations.editor.asked import tool_variables_asked, variables_asked
from evaluations.editor.folding import step_opened
from evaluations.editor.forms import ScenarioForm, base_read, base_written
from evaluations.editor.services import Editing, Overlap, editing_open, working_copies
from evaluations.editor.trying import answers_of, scenario_try
from evaluations.runs.models import Run
from evaluations.suites.reading import PAGE, agents_of, describer, matching, suite_find
from evaluations.suites.scenarios import MAX_CHECKS, MAX_STEPS, ScenarioId
from runtime.tools.models import Tool
from runtime.versions.changes import changes
from runtime.versions.drafts import version_edited
from runtime.versions.merge import Side
from runtime.versions.models import Version
from tenants.actors import Actor
from tenants.console.access import console, with_toast
from tenants.console.links import org_redirect, org_url
from tenants.console.paging import query_of
from tenants.errors import Invalid, Refusal
from tenants.ids import new_id
from tenants.schemas import Number, Query

MOVES = ("up", "down", "top", "bottom")
CHOICES: dict[str, Side] = {"ours": "ours", "theirs": "theirs"}


class Place(Query):
    draft: Number | None = None
    scenario: ScenarioId | None = None
    q: str = ""
    page: Number | None = None


class Polled(Query):
    shown: int = Field(0, ge=0, le=MAX_STEPS + 1)


@console
def editor(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    if request.method == "POST":
        return _act(request, _posted(request, actor, id))
    suite, place = suite_find(actor, id), query_of(request, Place)
    version = version_edited(actor, suite, place.draft)
    editing = editing_open(actor, suite, version, place.scenario or _first(actor, version))
    if not place.scenario:
        return HttpResponseRedirect(_address(editing))
    return _page(request, editing, version, restored=editing.is_changed)


@require_POST
@console
def editor_keep(request: HttpRequest, actor: Actor, id: str) -> HttpResponse:
    _posted(request, actor, id).keep()
    return HttpResponse(status=204)


@console
def editor_try(request: HttpRequest, actor: Actor, id: str, run_id: str) -> HttpResponse:
    run = Run.find(actor, run_id, suite=suite_find(actor, id))
    answers = answers_of(run, query_of(request, Polled).shown)
    return render(request, "editor/try.html", {"run": run, "arrived": answers})


def _posted(request: HttpRequest, actor: Actor, id: str) -> Editing:
    suite, form = suite_find(actor, id), ScenarioForm.posted(request.POST)
    return Editing(
        actor, suite, query_of(request, Place).draft, form, base_read(request.POST.get("base", ""))
    )


def _first(actor: Actor, version: Version) -> str:
    unsaved = working_copies(actor, version.parent).values_list("scenario_id", flat=True).first()
    return unsaved or next((each["id"] for each in version.content["scenarios"]), new_id("evs"))


def _act(request: HttpRequest, editing: Editing) -> HttpResponse:
    action = request.POST.get("do", "save")
    focus = arrange(editing.form, action) if ":" in action else ""
    editing.keep()
    try:
        return _page(request, editing, focus=focus) if focus else _done(request, editing, action)
    except Overlap as overlap:
        sides = [{"scenarios": side} for side in (overlap.theirs, overlap.ours)]
        return _page(
            request, editing, status=422, overlap=changes(sides[0], sides[1], describer(editing.actor))
        )
    except Invalid as refusal:
        return _page(request, editing, status=422, errors=dict(refusal.errors))
    except Refusal as refusal:
        return _page(request, editing, status=422, errors={"": refusal.detail})


def _done(request: HttpRequest, editing: Editing, action: str) -> HttpResponse:
    if action == "revert":
        editing.forget()
        return HttpResponseRedirect(_address(editing))
    if action == "delete":
        editing.remove()
        return HttpResponseRedirect(_address(editing, scenario=None))
    if action == "review" and not editing.is_changed:
        version = version_edited(editing.actor, editing.suite, editing.draft)
    else:
        version = editing.save(CHOICES.get(action))
    if action == "review":
        return org_redirect(editing.actor, "suite-version", editing.suite.id, version.number)
    if action == "duplicate":
        return HttpResponseRedirect(_address(editing, scenario=editing.duplicate()))
    return _saved(request, editing, editing.move(action) if action in MOVES else version, action == "try")


def _saved(request: HttpRequest, editing: Editing, version: Version, try_it: bool) -> HttpResponse:
    """The form comes back as it was merged, with what others changed meanwhile."""
    actor, suite, scenario_id = editing.actor, editing.suite, editing.form.id
    editing, context = editing_open(actor, suite, version, scenario_id), dict[str, Any]()
    if try_it:
        try:
            context["run"] = scenario_try(actor, suite, version, scenario_id, request.POST.get("agent"))
        except Refusal as refusal:
            context["errors"] = {"": _("Saved, but not tried. %(reason)s") % {"reason": refusal.detail}}
    response = replace_url(_page(request, editing, version, **context), _address(editing))
    return (
        response
        if try_it
        else with_toast(response, _("Saved in the draft.") if editing.draft else _("Nothing has changed."))
    )


def _address(editing: Editing, **other: Any) -> str:
    place = {"draft": editing.draft, "scenario": editing.form.id} | other
    query = urlencode({name: value for name, value in place.items() if value})
    return f"{org_url(editing.actor, 'suite-edit', editing.suite.id)}?{query}"


def _page(
    request: HttpRequest, editing: Editing, version: Version | None = None, status: int = 200, **context: Any
) -> HttpResponse:
    actor, suite = editing.actor, editing.suite
    version = version or version_edited(actor, suite, editing.draft)
    run = context.get("run") or suite.runs.filter(pk=request.POST.get("run", "")).first()
    form, agents = editing.form, agents_of(actor, version.content["agents"])
    places = [context.get("focus", ""), *context.get("errors", ())]
    shared = {
        "suite": suite,
        "version": version,
        "editing": editing,
        "form": form,
        "opened": step_opened(form, places, request.POST.get("opened", "")),
        "base": base_written(editing.base),
        "address": _address(editing),
        "agents": agents,
        "variables_asked": variables_asked(agents, form.variables),
        "tool_variables_asked": tool_variables_asked(actor, agents, form.tool_variables),
        "tools": Tool.visible_to(actor).order_by("name").values_list("name", flat=True),
        "kinds": {kind: _(check.label) for kind, check in KINDS.items()},
        "limits": {"steps": MAX_STEPS, "checks": MAX_CHECKS},
        "run": run,
        "answers": answers_of(run) if run else {},
        "errors": {},
    }
    return render(
        request, "editor/editor.html", shared | _index(request, editing, version) | context, status=status
    )


def _index(request: HttpRequest, editing: Editing, version: Version) -> dict[str, Any]:
    """The list of scenarios, open at the page that holds this one. New ones that are not saved come last."""
    place, unsaved = (
        query_of(request, Place),
        dict(working_copies(editing.actor, editing.suite).values_list("scenario_id", "title")),
    )
    titles = {each["id"]: each["title"] for each in matching(version.content["scenarios"], place.q)}
    if not place.q:
        titles |= {
            key: title
            for key, title in (unsaved | {editing.form.id: editing.form.title}).items()
            if key not in titles
        }
    position = list(titles).index(editing.form.id) if editing.form.id in titles else 0
    page = Paginator(list(titles.items()), PAGE).get_page(place.page or position // PAGE + 1)
    return {"page": page, "unsaved": unsaved, "q": place.q, "new_id": new_id("evs")}
