"""No page or list asks the database more often when it has more rows to show."""

from datetime import timedelta
from itertools import count
from urllib.parse import urlencode

from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from evaluations.runs.models import Run, RunPlan, StepResult
from evaluations.suites.models import SuiteVersion
from runtime.versions.models import Versioned
from tenants.ids import new_id
from tenants.operators.models import Operator
from tenants.operators.roles import Role
from tenants.organisations.models import Organisation
from tenants.owned import Identified
from tests.support.furnishing import Furnished
from tests.support.planting import skill_md
from tests.support.routes import api_routes, console_routes
from tests.support.walking import queries

APPS = ("tenants", "runtime", "evaluations", "improvements")
NOT_COPIED = (StepResult, Operator, Organisation)  # They grow in `scenarios_double` and `people_add`.
_serial = count(1000)


def test_query_counts_do_not_grow_with_rows(database, server, monkeypatch):
    # A queued run would otherwise become a concern on the home page between the two counts.
    monkeypatch.setattr("config.home_page.attention.PATIENCE", timedelta(0))
    own = Furnished(server, monkeypatch, "ours")
    drafts_add(own)
    people_add(own)
    visits = visits_of(own)
    counted(visits)  # Fills what a process keeps between requests.
    few = counted(visits)
    scenarios_double()
    rows_double()
    people_add(own)
    many = counted(visits)
    grown = [name for name in few if many[name][1] > few[name][1]]
    assert len(few) > 200 and len(grown) > 100
    assert {name: (few[name][0], many[name][0]) for name in few if many[name][0] > few[name][0]} == {}


def drafts_add(own):
    """What has never been published has no current version to be read along with it."""
    own.admin.post("/prompts", {"name": "draft", "template": "Be kind."})
    own.admin.post("/skills", {"name": "draft", "skill_md": skill_md("draft")})
    own.admin.post("/agents", {"name": "draft", "model": own.mark})
    own.admin.post("/evaluations", {"name": "draft", "agents": [own.agent["id"]]})


def people_add(own):
    own.api.as_operator(Role.EDITOR)
    own.api.post("/organisations", {"name": f"Branch {next(_serial)}"})


def visits_of(own):
    narrow = own.api.with_key(policy={"agents": [own.mark]})
    visits = {}
    for route in console_routes("GET") + [route for route in api_routes() if route.method == "GET"]:
        path = f"{route.filled(own.values(route))}?{urlencode(route.among(queries(own), {}))}"
        if route.is_page:
            visits[f"page {route.path}"] = own.admin, f"/o/{own.api.tenant_id}/{path}"
            continue
        for name, caller in {"key": own.api, "narrow key": narrow, "operator": own.admin}.items():
            visits[f"{name} {route.path}"] = caller, f"{caller.base}/{path}"
    return visits


def counted(visits):
    """The number of queries and of bytes, for all that answers."""
    found = {}
    for name, (caller, path) in visits.items():
        with CaptureQueriesContext(connection) as asked:
            response = caller.client.get(path, headers=caller.headers)
        if response.status_code == 200:
            found[name] = len(asked), len(response.content)
    return found


def scenarios_double():
    def doubled(scenarios):
        return scenarios + [each | {"id": f"{each['id']}2"} for each in scenarios]

    for version in SuiteVersion.objects.all():
        version.content["scenarios"] = doubled(version.content["scenarios"])
        version.save()
    for plan in RunPlan.objects.all():
        for result in list(plan.run.results.all()):
            result.pk, result.scenario_id = None, f"{result.scenario_id}2"
            result.place += len(plan.scenarios)
            result.save()
        plan.scenarios = doubled(plan.scenarios)
        plan.save()


def rows_double():
    models = [model for app in APPS for model in apps.get_app_config(app).get_models()]
    for row in [row for model in models if is_copied(model) for row in model.objects.all()]:
        drafts = list(row.versions.all()) if isinstance(row, Versioned) and not row.version else []
        plans = list(RunPlan.objects.filter(pk=row.pk)) if isinstance(row, Run) else []
        copy_of(row)
        for draft in drafts:
            draft.parent_id = row.id
            copy_of(draft)
        for plan in plans:
            plan.run_id = row.id
            plan.save()


def is_copied(model):
    numbered = model._meta.pk.get_internal_type() == "BigAutoField"
    return model not in NOT_COPIED and (numbered or issubclass(model, Identified))


def copy_of(row):
    """Where a row must be unique, the last plain column is made to differ."""
    fields = {field.name: field for field in row._meta.concrete_fields if not field.is_relation}
    unique = [each.fields for each in row._meta.constraints]
    unique += [[name] for name, field in fields.items() if field.unique and not field.primary_key]
    for names in unique:
        if name := next((name for name in reversed(names) if name in fields), None):
            setattr(row, name, other_than(getattr(row, name)))
    row.pk = new_id(row.prefix) if isinstance(row, Identified) else None
    type(row).objects.bulk_create([row], ignore_conflicts=True)


def other_than(value):
    if isinstance(value, int):
        return value + next(_serial)
    return f"{value}-2" if isinstance(value, str) else value and value - timedelta(days=1)
