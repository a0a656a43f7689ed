from base64 import b64encode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from evaluations.checks.fields import check_line
from evaluations.files.reading import TABLES, TREES
from evaluations.files.schemas import ImportIn, ImportOut
from evaluations.files.services import suite_import
from evaluations.files.sources import size_check
from evaluations.suites.models import NEEDS, Suite
from evaluations.suites.scenarios import Scenario
from runtime.agents.models import Agent
from runtime.catalogue.models import ChatModel
from tenants.actors import Actor
from tenants.console.access import console
from tenants.console.links import org_redirect
from tenants.errors import Invalid, Refusal
from tenants.operators.roles import Role
from tenants.schemas import Json

SHOWN = 50


@console
def import_page(request: HttpRequest, actor: Actor) -> HttpResponse:
    """The browser sends the files again with every change, so a preview leaves nothing on the server."""
    suite = Suite.find(actor, request.GET["suite"]) if request.GET.get("suite") else None
    actor.need(*NEEDS, role=Role.EDITOR, on=suite)
    if request.method != "POST":
        return render(request, "files/import.html", _choices(actor) | {"suite": suite})
    try:
        result = suite_import(actor, _input(request, suite)) if "file" in request.FILES else None
    except Refusal as refusal:
        errors = refusal.errors if isinstance(refusal, Invalid) else [("files", refusal.detail)]
        return render(request, "files/preview.html", {"errors": errors}, status=422)
    if result and not result.dry_run:
        messages.success(request, _("Imported. Read it through, then publish it."))
        return org_redirect(actor, "suite-version", result.evaluation_id, result.version)
    return render(request, "files/preview.html", _preview(result) if result else {})


def _choices(actor: Actor) -> Json:
    return {
        "agents": Agent.visible_to(actor).order_by("name").values_list("name", flat=True),
        "models": ChatModel.visible_to(actor).order_by("name").values_list("name", flat=True),
        "accept": ",".join(TREES + TABLES),
    }


def _input(request: HttpRequest, suite: Suite | None) -> ImportIn:
    files = [*request.FILES.getlist("file")[:1], *request.FILES.getlist("others")]
    size_check(sum(file.size or 0 for file in files))
    return ImportIn.parse(
        {
            "files": [
                {"name": file.name, "content": b64encode(file.read()).decode(), "encoding": "base64"}
                for file in files
            ],
            "name": request.POST.get("name", "").strip() or None,
            "agents": request.POST.getlist("agents") or None,
            "judge_model": request.POST.get("judge_model", "").strip() or None,
            "evaluation_id": suite and suite.id,
            "dry_run": "confirm" not in request.POST,
        }
    )


def _preview(result: ImportOut) -> Json:
    steps = [step for scenario in result.suite.scenarios for step in scenario.steps]
    return {
        "result": result,
        "shown": [(scenario.title, _rows(scenario)) for scenario in result.suite.scenarios[:SHOWN]],
        "steps": len(steps),
        "unchecked": sum(not step.checks for step in steps),
        "warnings": sum(notice.level == "warning" for notice in result.notices),
    }


def _rows(scenario: Scenario) -> list[Json]:
    document = scenario.document()
    parts = filter(None, [*document["steps"], document.get("simulation")])
    return [part | {"checks": list(map(check_line, part["checks"]))} for part in parts]
