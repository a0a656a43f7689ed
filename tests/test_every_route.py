"""Every route in the URLconf, as everyone. A new one is held to the strictest rule until it is listed."""

import json
from dataclasses import replace

import pytest

from tenants.operators.roles import Role
from tenants.policy import CAPABILITIES
from tests.support.clients import Api
from tests.support.database import rows_delete
from tests.support.furnishing import Furnished
from tests.support.model_server import ScriptedServer
from tests.support.routes import Route, api_routes, console_routes, public_routes, twin_paths
from tests.support.walking import Request, Walker, filters

CANARY = "bellwether"
KIND = "(agents|prompts|skills|evaluations|suites)"
# Whatever is not listed takes a viewer to read, and an administrator to write.
LEAST_ROLE = {
    r"GET (audit|webhooks|keys|members|organisations|settings|people)(/.*)?": Role.ADMINISTRATOR,
    r"GET (models|tools|tools/connectors|memory)/new": Role.ADMINISTRATOR,
    r"GET memory/(records/<>|<>/rename|<>/add)": Role.ADMINISTRATOR,
    "POST (mcp|proposals/<>/(preview|proof))": Role.VIEWER,
    "PATCH improvements/proposals/<>|POST (improvements/)?proposals/<>(/apply|/trial.*)?": Role.REVIEWER,
    "POST (responses|conversations)/<>/feedback": Role.REVIEWER,
    "POST evaluations/<>/runs/<>/reviews|POST runs/<>/results/<>/checks/<>": Role.REVIEWER,
    f"POST {KIND}|(GET|POST) {KIND}/(new|import|<>/edit(/keep)?|<>/settings)|PATCH {KIND}/<>": Role.EDITOR,
    f"POST {KIND}/<>/versions(/<>/(restore|discard))?|DELETE {KIND}/<>/versions/<>": Role.EDITOR,
    "(POST|PUT|DELETE) evaluations/<>/scenarios(/<>)?|POST conversations/<>/scenario": Role.EDITOR,
    "POST (evaluations/<>/)?runs(/estimate|/<>/(cancel|retry|regrade))?": Role.EDITOR,
    "(GET|POST) suites/<>/runs/new": Role.EDITOR,
    "(POST|PATCH|DELETE) schedules.*|GET schedules/new": Role.EDITOR,
    "POST (responses|agents/<>/try|(improvements/)?analyses)": Role.EDITOR,
    "POST (conversations/import|otlp/v1/traces)|(GET|POST) imports(/<>)?": Role.EDITOR,
}
# Each entry needs all of its capabilities. Only those that match nothing are open to any key.
CAPABILITIES_NEEDED = {
    r"\w+ (audit|webhooks|keys|organisations).*|(POST|PATCH|DELETE) (organisation|models.*)": ["management"],
    "DELETE subjects/<>": ["management"],
    "POST (subjects/<>/tokens|responses.*)": ["threads"],
    "GET responses/<>/trace": ["traces"],
    "POST (conversations/import|otlp/v1/traces)": ["ingest"],
    r"\w+ agents.*": ["agents"],
    r"\w+ prompts.*": ["prompts"],
    r"\w+ skills.*": ["skills"],
    r"\w+ (tools|connectors).*": ["tools"],
    r"\w+ memory.*": ["memory"],
    r"\w+ schedules.*": ["schedules"],
    r"\w+ (evaluations|runs).*": ["evaluations", "agents"],
    r"\w+ improvements.*": ["improvements"],
}
FOR_ANY_KEY = "GET (organisation|events|usage|models(/<>)?|(responses|threads)(/<>)?)|POST mcp"
FOR_TOKENS = {"GET (responses|threads)": 200, "GET (responses|threads)/<>|POST responses/<>/feedback": 404}
WRITES_NOTHING = "POST (.*/estimate|mcp|proposals/<>/(preview|proof))"
ONLY_FOR_KEYS = "POST subjects/<>/tokens"
# Drafts do not exist for a key, and a judge is measured against people.
ONLY_FOR_OPERATORS = r"(GET|DELETE) \w+/<>/versions/<>|POST .*/(publish|reviews)"
OPEN_TO_ALL = r"accounts/(login|signup|inactive)/|api/v1/openapi.json|api/reference|healthz"

API, PAGES = api_routes(), console_routes("GET", "POST")


def fits(route, pattern):
    return route.among({pattern: True}, False)


def least_role(route):
    return route.among(LEAST_ROLE, Role.VIEWER if route.method == "GET" else Role.ADMINISTRATOR)


class Walk(Walker):
    """Collects faults, so that one run names them all."""

    def __init__(self, own, other):
        super().__init__(own)
        self.other, self.faults = other, []
        self.operators = {role: own.api.as_operator(role) for role in Role}
        self.lacking = {name: self._key_without(name) for name in CAPABILITIES}
        self.below = Api(own.ids["organisations"]).as_operator()
        token = own.api.post("/subjects/someone-else/tokens", {})["token"]
        self.token = Api(own.api.tenant_id, secret=token)
        self.read_forms()

    def _key_without(self, name):
        dependent = {"agents": {"evaluations"}}.get(name, set())
        return self.own.api.with_key(set(CAPABILITIES) - {name} - dependent)

    def is_form(self, route):
        """A page without a form that posts to it answers a POST as it does a GET."""
        address = route.filled(self.own.values(route))
        return (
            address in self.forms or route.among(self.tables["typed"]) or self.shown[route.path].status == 405
        )

    def visit(self, caller, request, statuses, *, writes=False, hidden=(), prefix=None):
        outcome = self.send(caller, request, prefix)
        everything = f"{outcome.text} {outcome.location}".lower()
        leaked = [each for each in (CANARY, *self.own.secrets, *hidden) if each.lower() in everything]
        if outcome.status not in statuses or leaked or writes not in (None, bool(outcome.changed)):
            self.faults.append(
                f"{request.route} ({request.address}): {outcome.status}, changed {outcome.changed}, "
                f"showed {leaked} {'' if request.route.is_page else outcome.text[:200]}"
            )
        return outcome

    def allowed(self, caller, route):
        writes = route.method != "GET" and not fits(route, WRITES_NOTHING)
        return self.visit(caller, self.request(route), range(200, 303), writes=writes)


@pytest.fixture(scope="module")
def _walk(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), ScriptedServer() as server, pytest.MonkeyPatch.context() as patch:
        try:
            other = Furnished(server, patch, CANARY)
            yield Walk(Furnished(server, patch, "ours"), other)
        finally:
            rows_delete()


@pytest.fixture
def walk(_walk):
    _walk.faults.clear()
    return _walk


def clean(walk):
    if walk.faults:
        pytest.fail("\n".join(walk.faults), pytrace=False)


def test_every_route_for_a_key_has_a_twin():
    assert twin_paths() == {
        "tenants/<>",
        *(f"tenants/<>/{route.path}" for route in API if route.path != "mcp"),
    }


@pytest.mark.parametrize("role", Role, ids=lambda role: role.name.lower())
def test_a_role_does_what_it_is_given_in_the_api_and_no_more(walk, role):
    for route in API:
        if route.path == "mcp":
            continue
        if role >= least_role(route) and not fits(route, ONLY_FOR_KEYS):
            walk.allowed(walk.operators[role], route)
        else:
            walk.visit(walk.operators[role], walk.request(route), {403})
    clean(walk)


@pytest.mark.parametrize("role", Role, ids=lambda role: role.name.lower())
def test_a_role_does_what_it_is_given_in_the_console_and_no_more(walk, role):
    for route in PAGES:
        if route.method == "GET" and walk.shown[route.path].status == 405:
            continue
        if route.method == "POST" and not walk.is_form(route):
            if role == Role.ADMINISTRATOR:
                walk.visit(walk.operators[role], walk.request(route), {200, 302, 405})
        elif role >= least_role(route):
            walk.allowed(walk.operators[role], route)
        else:
            # A form that anyone may read shows the refusal at its top.
            walk.visit(walk.operators[role], walk.request(route), {403, 422})
    clean(walk)


def test_a_key_with_every_capability_can_use_every_route(walk):
    for route in API:
        if fits(route, ONLY_FOR_OPERATORS):
            walk.visit(walk.own.api, walk.request(route), {403, 404})
        else:
            walk.allowed(walk.own.api, route)
    clean(walk)


def test_a_key_is_refused_without_any_one_capability_that_a_route_needs(walk):
    for route in API:
        needed = {*route.among(CAPABILITIES_NEEDED, ()), *route.needs}
        assert needed or fits(route, FOR_ANY_KEY), f"{route} is open to any key"
        for capability in needed:
            walk.visit(walk.lacking[capability], walk.request(route), {403})
    clean(walk)


def test_a_subject_token_reaches_only_that_persons_turns(walk):
    for route in API:
        if str(route) == "POST responses":
            walk.allowed(walk.token, route)
        else:
            status = route.among(FOR_TOKENS, 403)
            walk.visit(walk.token, walk.request(route), {status}, hidden=[walk.own.text])
    clean(walk)


def test_a_stranger_is_asked_to_sign_in(walk):
    stranger, twin = Api(None), f"/api/v1/tenants/{walk.own.api.tenant_id}"
    for route in API:
        walk.visit(stranger, walk.request(route), {401}, hidden=[walk.own.text])
        # A key does not open the operators' entrance.
        walk.visit(walk.own.api, walk.request(route), {401, 404}, hidden=[walk.own.text], prefix=twin)
    for route in PAGES:
        outcome = walk.visit(walk.own.api, walk.request(route), {302, 405}, hidden=[walk.own.text])
        assert outcome.status == 405 or outcome.location.startswith("/accounts/login/?next="), route
    clean(walk)


def test_an_outsider_finds_nothing(walk):
    """The administrator of an organisation below is the closest that an outsider gets."""
    for route in (*API, *PAGES):
        walk.visit(walk.below, walk.request(route), {404, 405}, hidden=[walk.own.text])
    clean(walk)


def test_other_methods_change_nothing(walk):
    admin, known = walk.operators[Role.ADMINISTRATOR], {str(route) for route in API}
    for path in {route.path for route in API}:
        for route in (Route(method, path) for method in ("GET", "POST", "PUT", "PATCH", "DELETE")):
            if str(route) not in known:
                walk.visit(walk.own.api, walk.request(route), {405})
    for route in console_routes("DELETE"):
        walk.visit(admin, walk.request(route), {405})
    clean(walk)


def test_pages_outside_an_organisation_show_a_stranger_nothing(walk):
    for route in public_routes("GET", "POST"):
        request = Request(route, ["unknown"] * route.path.count("<>"), {}, {})
        statuses = {200, 405} if fits(route, rf"\w+ ({OPEN_TO_ALL})") else {302, 401, 403, 404, 405}
        walk.visit(Api(None), request, statuses, hidden=[walk.own.text], prefix="/")
    clean(walk)


def with_foreign_ids(walk, request):
    """The request with one id at a time exchanged for the other organisation's, and with all of its path."""
    theirs = walk.other.values(request.route)
    if "subjects/<>" in request.route.path:  # A person's id is no object, and is valid in any organisation.
        theirs[-1] = request.values[-1]
    if theirs != request.values:
        places = [place for place, value in enumerate(request.values) if value != theirs[place]]
        for exchanged in [*([place] for place in places), *([places] if places[1:] else [])]:
            values = [theirs[n] if n in exchanged else value for n, value in enumerate(request.values)]
            yield replace(request, values=values), {404, 422} if request.form else {404}
    ids = {value: walk.other.ids[name] for name, value in walk.own.ids.items() if "_" in str(value)}
    if request.route.is_page:
        del ids[walk.own.ids["scenarios"]]  # To the editor, an id that the suite lacks is a new scenario.
    for part in ("query", "body"):
        for name, value in (getattr(request, part) or {}).items():
            for ours in ids.keys() if name != "file" else ():
                if ours in (written := json.dumps(value)):
                    changed = getattr(request, part) | {name: json.loads(written.replace(ours, ids[ours]))}
                    yield replace(request, **{part: changed}), {404, 422}


@pytest.mark.parametrize("entrance", ["key", "twin", "console"])
def test_another_organisations_ids_lead_nowhere(walk, entrance):
    caller, tried = walk.own.api if entrance == "key" else walk.operators[Role.ADMINISTRATOR], 0
    for route in PAGES if entrance == "console" else API:
        if route.is_page and (
            walk.shown[route.path].status == 405 if route.method == "GET" else not walk.is_form(route)
        ):
            continue
        if entrance == "key" and fits(route, ONLY_FOR_OPERATORS):
            continue
        for request, statuses in with_foreign_ids(walk, walk.request(route)):
            # A preview that cannot be made says why in its place.
            previews = route.is_page and fits(route, WRITES_NOTHING)
            walk.visit(caller, request, statuses | {200} if previews else statuses)
            tried += 1
        if query := route.among(filters(walk.other)):
            walk.visit(caller, replace(walk.request(route), query=query), {200, 404, 422})
    assert tried > 100
    clean(walk)
