"""Sending any route a request that is valid, and seeing what it does without keeping that."""

import json
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction

from tests.support.database import tables
from tests.support.forms import forms_in
from tests.support.planting import skill_md
from tests.support.routes import console_routes
from tests.support.running import scenario
from tests.support.spans import export, order_trace
from tests.support.traffic import jsonl, line

# Signing in and counting attempts is no change to an organisation.
UNWATCHED = {"django_session", "cache"}
OVERRULED = {"outcome": "failed", "note": "It was curt."}


def queries(own):
    """For the routes that take ids in the query string."""
    ids = own.ids
    return {
        "GET evaluations/<>/compare": {"baseline": ids["baseline"], "candidate": ids["runs"]},
        "GET runs/<>/compare": {"baseline": ids["baseline"]},
        "GET comparison": {"run": ids["runs"]},
        r"\w+ suites/<>/edit": {"scenario": ids["scenarios"], "draft": ids["versions"]},
        r"GET analysis-settings/preview": {"conversation": ids["threads"]},
    }


def filters(own):
    """A filter on another organisation's id may give an empty answer in place of a refusal."""
    ids = own.ids
    return {
        "GET (responses|threads|conversations|runs|(evaluations|suites)/<>/runs)": {
            "agent_id": ids["agents"]
        },
        "GET usage(/lines)?": {"key_id": ids["keys"]},
        "GET audit": {"target_id": ids["agents"]},
        "GET memory": {"store_id": ids["memory-stores"]},
        "GET schedules": {"evaluation_id": ids["suites"]},
        "GET (schedules/new|suites/import)": {"suite": ids["suites"]},
        "GET (improvements/)?proposals": {"target_id": ids["agents"]},
    }


def bodies(own):
    """For the API's writes. Each holds every id that it can."""
    ids, server = own.ids, own.server
    agent = {
        "model": own.mark,
        "prompt": {"id": ids["prompts"]},
        "skills": [{"id": ids["skills"]}],
        "memory_store": ids["memory-stores"],
    }
    suite = {"agents": [ids["agents"]], "judge_model": own.mark}
    file = {"name": own.name, "agents": [own.mark], "scenarios": [scenario("Hi")]}
    files = [{"name": "suite.json", "content": json.dumps(file)}]
    review = {"scenario_id": ids["scenarios"], "step_id": ids["step"], "check": 0, **OVERRULED}
    return {
        "(POST|PATCH) webhooks(/<>)?": {"url": f"{server.origin}/new"},
        "POST (organisations/<>/)?keys": {"name": "new", "capabilities": ["threads"]},
        "PATCH organisation": {"name": "new", "analysis_model": own.mark, "assist_model": own.mark},
        r"(POST|PATCH) (organisations|memory-stores)(/<>)?|PATCH (organisations/<>/)?keys/<>": {
            "name": "new"
        },
        r"POST \w+/<>/copies": {"organisation_id": ids["organisations"]},
        "POST agents": {"name": "new", **agent},
        "PATCH agents/<>|POST agents/<>/versions": agent,
        "POST prompts": {"name": "new", "template": "New"},
        "PATCH prompts/<>|POST prompts/<>/versions": {"template": "New"},
        "POST skills": {"name": "new", "skill_md": skill_md("new")},
        "PATCH skills/<>|POST skills/<>/versions": {"skill_md": skill_md(own.mark, "New")},
        "POST models": {"name": "new", "provider": "router", "models": [own.mark]},
        "PATCH models/<>": {"max_concurrency": 3},
        "POST memory": {"store_id": ids["memory-stores"], "text": "New"},
        "PATCH memory/<>": {"text": "New"},
        "POST tools": {"name": "new"},
        "PATCH tools/<>": {"description": "New"},
        "POST connectors": {"name": "new", "url": own.mcp_url},
        "POST conversations/import": line("new"),
        "POST otlp/v1/traces": export(order_trace()),
        "POST responses": {"agent_id": ids["agents"], "input": "Hi"},
        "POST responses/<>/feedback": {"rating": "up"},
        "POST evaluations/import": {"files": files, "evaluation_id": ids["suites"]},
        "POST runs": {"files": files, "agent_id": ids["agents"]},
        "POST evaluations/<>/runs(/estimate)?": {"agent_id": ids["agents"]},
        "POST evaluations/<>/runs/<>/reviews": review,
        "POST evaluations/<>/runs/<>/retry": {"include_failed": True},
        "POST schedules": {"kind": "evaluation", "evaluation_id": ids["suites"], "cron": "0 4 * * *"},
        "PATCH schedules/<>": {"enabled": False},
        "POST evaluations": {"name": "New", "run_as_key_id": ids["keys"], **suite},
        "PATCH evaluations/<>": {"run_as_key_id": ids["keys"], "description": "New", **suite},
        "POST evaluations/<>/versions": {"scenarios": [scenario("Hi")], **suite},
        "(POST|PUT) evaluations/<>/scenarios(/<>)?": scenario("Hi"),
        "PATCH improvements/proposals/<>": {"status": "accepted"},
        "POST improvements/proposals/<>/trial(/estimate)?": {"agent_id": ids["agents"]},
        "PATCH improvements/settings": {"trial_key_id": ids["keys"], "min_turns": 7},
        "POST mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
    }


def typed(own):
    """What is typed into the console's forms, over what they open with."""
    ids, server = own.ids, own.server
    file = json.dumps({"name": "New", "agents": [own.mark], "scenarios": [scenario("Hi")]}).encode()
    return {
        "POST webhooks/new": {"url": f"{server.origin}/new"},
        "POST keys/new": {"name": "new", "capabilities": "threads"},
        "POST members/invite": {"email": "new@example.com"},
        "POST members/<>": {"role": 2},
        "POST members/<>/(grant|revoke)": {"target": ids["suites"], "level": "publish"},
        "POST settings/rules/new": {"when": "team = new"},
        "POST people/erase": {"id": own.mark, "understood": "on"},
        "POST agents/new": {"name": "new", "endpoint__url": f"{server.origin}/new"},
        "POST agents/<>/edit": {"instructions": "New", "memory_store": ids["memory-stores"]},
        "POST agents/<>/try": {"input": "Hi"},
        r"POST \w+/<>/link": {"organisation_id": ids["organisations"]},
        "POST models/new": {"name": "new", "base_url": server.url},
        "POST conversations/<>/feedback": {"rating": "up"},
        "POST conversations/<>/scenario": {"suite": ids["suites"]},
        "POST memory/(<>/add|records/<>)": {"text": "New"},
        "POST prompts/(new|<>/edit)": {"name": "new", "template": "New"},
        "POST skills/new": {"skill_md": skill_md("new")},
        "POST skills/<>/edit": {"skill_md": skill_md(own.mark, "New")},
        "POST tools/connectors/new": {"name": "new", "url": own.mcp_url},
        "POST (tools/new|memory/new|memory/<>/rename|settings/organisations/new)": {"name": "new"},
        "POST imports": {"file": ("new.jsonl", jsonl(line("new")))},
        "POST suites/import": {"file": ("suite.json", file), "confirm": "1"},
        "POST suites/new": {"name": "New", "agents": ids["agents"], "run_as_key_id": ids["keys"]},
        "POST suites/<>/settings": {
            "description": "New",
            "agents": ids["agents"],
            "run_as_key_id": ids["keys"],
        },
        "POST suites/<>/edit(/keep)?": {"title": "New"},
        "POST suites/<>/runs/new": {"agent_id": f"{ids['agents']}@1"},
        "POST runs/<>/results/<>/checks/<>": OVERRULED,
        "POST runs/<>/retry": {"failed": "1"},
        "POST schedules/new": {"evaluation_id": ids["suites"]},
        "POST proposals/<>": {"do": "apply"},
        "POST proposals/<>/(trial|proof)": {"trial_agent": ids["agents"]},
    }


@dataclass
class Request:
    route: object
    values: list
    query: dict
    body: object
    form: dict = field(default_factory=dict)

    @property
    def address(self):
        return f"{self.route.filled(self.values)}?{urlencode(self.query)}".removesuffix("?")


@dataclass
class Outcome:
    status: int
    text: str
    location: str
    changed: list


class Walker:
    """Each request is rolled back, so all of them find the organisation as it was furnished."""

    def __init__(self, own):
        self.own, self.forms, self.shown = own, {}, {}
        self.tables = {"query": queries(own), "body": bodies(own), "typed": typed(own)}
        self.census = " UNION ALL ".join(
            f"""SELECT '{table}', count(*), sum(xmin::text::bigint) FROM "{table}\""""
            for table in tables()
            if table not in UNWATCHED
        )
        self.rows = None

    def read_forms(self):
        """Opens every page as the administrator, for what its forms hold."""
        for route in console_routes("GET"):
            request = self.request(route)
            self.shown[route.path] = self.send(self.own.admin, request)
            for address, form in forms_in(self.shown[route.path].text).items():
                path = urlsplit(address).path.removeprefix(f"/o/{self.own.api.tenant_id}/")
                self.forms.setdefault(path or route.filled(request.values), form)

    def request(self, route):
        values, body, form = self.own.values(route), None, {}
        if route.method != "GET" and route.is_page:
            form = self.forms.get(route.filled(values).removesuffix("/keep"), {})
            body = route.among(self.tables["typed"], {})
        elif route.method not in ("GET", "DELETE"):
            body = route.among(self.tables["body"], {})
        return Request(route, values, route.among(self.tables["query"], {}), body, form)

    def send(self, caller, request, prefix=None):
        self.rows = self.rows or self._count()
        with transaction.atomic():
            response = self._send(caller, request, prefix)
            text = response.getvalue().decode(errors="replace")
            changed = self._changed()
            transaction.set_rollback(True)
        caller.client.cookies.pop("messages", None)
        return Outcome(response.status_code, text, response.get("Location", ""), changed)

    def _send(self, caller, request, prefix):
        route, tenant_id = request.route, self.own.api.tenant_id
        caller.client.raise_request_exception = False
        if not route.is_page:
            base = prefix or (f"/api/v1/tenants/{tenant_id}" if caller.user else "/api/v1")
            body = "" if request.body is None else json.dumps(request.body)
            headers = caller.headers | {"Accept": "application/json, text/event-stream"}
            address = f"{base}/{request.address}"
            return caller.client.generic(route.method, address, body, "application/json", headers=headers)
        address = f"{prefix or f'/o/{tenant_id}/'}{request.address}"
        if route.method != "POST":
            return caller.client.generic(route.method, address, headers=caller.headers)
        form = request.form | request.body
        form |= {"file": SimpleUploadedFile(*form["file"])} if "file" in request.body else {}
        return caller.client.post(address, form, headers=caller.headers)

    def _changed(self):
        """The tables with a row that was added, removed or rewritten. Reading takes no transaction id."""
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_current_xact_id_if_assigned()")
            wrote = cursor.fetchone()[0]
        return sorted(table for table, *_ in self._count() - self.rows) if wrote else []

    def _count(self):
        with connection.cursor() as cursor:
            cursor.execute(self.census)
            return set(cursor.fetchall())
