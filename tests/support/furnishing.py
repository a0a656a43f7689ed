"""An organisation with one of everything, made through the API and the console."""

from django.core.files.uploadedfile import SimpleUploadedFile

from evaluations.runs.models import Run
from improvements.analyses.analyst import Question, Said
from tenants.operators.models import Invitation
from tenants.operators.roles import Role
from tenants.organisations.rules import rules_of
from tests.support.analysing import Analyses
from tests.support.building import Builder
from tests.support.clients import new_organisation
from tests.support.forms import made_id
from tests.support.model_server import calls, echo, raw, wants_structure
from tests.support.pages import secret_in, send
from tests.support.planting import Desk, skill_md
from tests.support.running import Suites, contains, scenario, step, work
from tests.support.traffic import assistant, jsonl, line, tool_use, user

SECRET = "credential-that-is-never-shown"
AWKWARD = (
    f"""<marquee>"Tom" & 'Jerry' {"Unbroken" * 14} {"and then a great many more words " * 25}</marquee>"""
)
HEADERS = {"Authorization": f"Bearer {SECRET}"}


class Furnished:
    """Names hold `mark`, and free texts `text`. `ids` is keyed by the word before an id in a path."""

    def __init__(self, server, monkeypatch, mark, text=None):
        self.server, self.mark, self.text = server, mark, text or f"Text of {mark}"
        self.name = self.text[:190].strip()
        self.api = new_organisation(self.name)
        self.admin, self.build = self.api.as_operator(), Builder(self.api, server)
        self.ids, self.secrets = {}, [SECRET, self.api.secret]
        self.mcp_url = server.route("/mcp", self._mcp)
        self._organisation()
        self._people()
        self._tools()
        self._blocks()
        self._suite()
        self._improvements(monkeypatch)
        self._traffic()
        self._drafts()
        self._runs()

    def values(self, route):
        """In the console, `memory` is a store; in the API, a record."""
        return route.values(self.ids | self.page_ids if route.is_page else self.ids)

    def _make(self, word, path, body):
        made = self.api.post(path, body)
        self.ids[word] = made["id"]
        self.secrets += [made["secret"]] if "secret" in made else []
        return made

    def _organisation(self):
        key = {"name": self.name, "capabilities": ["threads"], "monthly_cost_cap_eur": 50}
        self._make("keys", "/keys", key)
        child = self._make("organisations", "/organisations", {"name": f"{self.name[:-1]} below"})
        self._make(
            "organisations/<>/keys",
            f"/organisations/{child['id']}/keys",
            key | {"monthly_cost_cap_eur": None},
        )
        rules = [{"when": {"team": self.name}, "allow": {"agents": [self.name]}}, {"when": {}, "allow": {}}]
        self.api.patch("/organisation", {"subject_rules": rules})
        self.ids["rules"] = next(iter(rules_of(self.api.actor)))
        url = self.server.route(f"/hooks/{self.mark}", lambda _: raw(400, {"error": self.text}))
        webhook = self._make("webhooks", "/webhooks", {"url": url})
        self._make("deliveries", f"/webhooks/{webhook['id']}/test", None)

    def _people(self):
        member = self.api.as_operator(Role.VIEWER).user
        member.name = self.name
        member.save()
        self.ids["members"] = member.pk
        invited = send(self.admin, "members/invite", 201, email=f"{self.mark}@example.com", role=1)
        self.ids["invitations"] = Invitation.objects.get(organisation_id=self.api.tenant_id).id
        self.ids["join"] = secret_in(invited).rpartition("/")[2]
        self.ids["reset"] = secret_in(send(self.admin, f"members/{member.pk}/reset", 201)).rpartition("/")[2]
        self.secrets += [self.ids["join"], self.ids["reset"]]

    def _tools(self):
        model = {"provider": "openai", "base_url": self.server.url, "api_key": SECRET}
        model |= {"input_price_eur": 1, "output_price_eur": 2}
        self.server.script(self.mark, self._answer)
        self._make("models", "/models", {"name": self.mark, **model})
        self._make("models to delete", "/models", {"name": f"{self.mark}-2", **model})
        url = self.server.route(f"/tools/{self.mark}", lambda _: {"found": self.text})
        tool = {"description": self.text, "http": {"url": url, "headers": HEADERS}}
        self._make("tools", "/tools", {"name": self.mark, **tool})
        self._make("tools to delete", "/tools", {"name": f"{self.mark}-2", **tool})
        self._make(
            "connectors", "/connectors", {"name": self.mark[:32], "url": self.mcp_url, "headers": HEADERS}
        )

    def _blocks(self):
        for suffix, act in (("", ""), ("-2", " to delete")):
            name = f"{self.mark}{suffix}"
            self._make(f"prompts{act}", "/prompts", {"name": name, "template": self.text})
            self._make(f"skills{act}", "/skills", {"name": name, "skill_md": skill_md(name, self.text)})
            self._make(f"memory-stores{act}", "/memory-stores", {"name": name})
        record = self._make("records", "/memory", {"store_id": self.ids["memory-stores"], "text": self.text})
        self.ids["memory"] = record["id"]
        self.page_ids = {
            "memory": self.ids["memory-stores"],
            "memory to delete": self.ids["memory-stores to delete"],
        }
        content = {
            "purpose": self.text,
            "instructions": self.text,
            "model": self.mark,
            "tools": [self.mark],
            "prompt": {"id": self.ids["prompts"]},
            "skills": [{"id": self.ids["skills"]}],
            "memory_store": self.ids["memory-stores"],
        }
        self.agent = self._make("agents", "/agents", {"name": self.mark, **content})
        endpoint = {"protocol": "openai", "url": f"{self.server.url}/chat/completions", "api_key": SECRET}
        self._make("agents to delete", "/agents", {"name": f"{self.mark}-2", "endpoint": endpoint})

    def _suite(self):
        judged = {"kind": "polite_tone"}
        scenarios = [
            scenario(step(self.text, judged), step("Where is it?", contains(self.name)), title=self.name),
            scenario(step("Hello", contains("never said")), title=f"{self.name} 2", description=self.text),
        ]
        fields = {"name": self.name, "description": self.text, "run_as_key_id": self.ids["keys"]}
        self.suite = Suites(self.api).make(self.agent, judge_model=self.mark, **fields)
        self.ids |= dict.fromkeys(("suites", "evaluations"), self.suite["id"])
        content = {"agents": [self.agent["id"]], "judge_model": self.mark, "scenarios": scenarios}
        [first, _] = self.api.post(f"/evaluations/{self.suite['id']}/versions", content)["scenarios"]
        self.ids |= {"scenarios": first["id"], "step": first["steps"][0]["id"]}
        schedule = {"kind": "evaluation", "evaluation_id": self.suite["id"], "cron": "0 3 * * *"}
        self._make("schedules", "/schedules", schedule)
        send(self.admin, f"members/{self.ids['members']}/grant", target=self.suite["id"], level="edit")

    def _improvements(self, monkeypatch):
        desk = Desk(self.api, self.build, Analyses(self.api, self.build), monkeypatch)
        desk.agent = self.agent
        turn = self.build.say(self.agent, self.text)
        self.api.for_subject(self.mark).post("/responses", {"agent_id": self.agent["id"], "input": self.text})
        self.api.post(f"/responses/{turn['id']}/feedback", {"rating": "down", "comment": self.name})
        self.ids |= {"responses": turn["id"], "subjects": self.mark}
        self.ids |= dict.fromkeys(("conversations to spans", "conversations to feedback"), turn["id"])
        self.ids |= dict.fromkeys(("threads", "conversations"), turn["thread_id"])
        desk.analyses.configure(trial_key_id=self.ids["keys"], prove_automatically=False)
        change = {"instructions_addition": f"Ask first. {self.text}"}
        self.api.patch("/organisation", {"analysis_model": self.mark})

        def share(window):
            window.ask(Question("Say why.", {"text": self.text}, Said, window.turns().first().agent))
            return 0.3

        proposal = desk.propose(change, share=share, title=self.name, summary=self.text, rationale=self.text)
        [trace] = self.api.list(f"/improvements/analyses/{desk.analysis['id']}/traces")
        self.ids |= {"proposals": proposal["id"], "analyses": desk.analysis["id"], "traces": trace["id"]}
        self.api.post(f"/improvements/proposals/{proposal['id']}/trial", {})

    def _traffic(self):
        said = [user(self.text), *tool_use(self.mark, self.text, is_error=True), assistant(self.text)]
        content = jsonl(line(self.mark, *said, agent=f"{self.mark}-3", subject_id=self.mark), b"not JSON")
        self.ids["imports"] = made_id(
            send(self.admin, "imports", file=SimpleUploadedFile(f"{self.mark}.jsonl", content))
        )

    def _drafts(self):
        """Each kind gets two published versions and a draft, so one number serves for all."""
        more = f"{self.text} Again."
        for kind, change in {
            "agents": lambda text: {"instructions": text},
            "prompts": lambda text: {"template": text},
            "skills": lambda text: {"skill_md": skill_md(self.mark, text)},
        }.items():
            self.api.patch(f"/{kind}/{self.ids[kind]}", change(more))
            self.admin.patch(f"/{kind}/{self.ids[kind]}", change(f"{more} Once more."))
        self.admin.post(f"/evaluations/{self.suite['id']}/scenarios", scenario(more, title=self.name))
        self.ids |= {"versions": 3, "versions to restore": 1}

    def _runs(self):
        suites = Suites(self.api)
        baseline, run = suites.start(self.suite, agent_version=1), suites.start(self.suite)
        work()
        result = Run.objects.get(pk=run["id"]).results.get(place=0, position=0)
        self.ids |= {"baseline": baseline["id"], "runs": run["id"], "tries": run["id"], "results": result.pk}
        self.ids |= {
            "runs to cancel": suites.start(self.suite)["id"],
            "checks": 0,
            "steps": 1,
            "runs/<>/steps/<>": 1,
        }

    def _answer(self, body):
        if wants_structure(body):
            return echo(body)
        return (
            calls((self.mark, {"about": self.text})) if body["messages"][-1]["role"] == "user" else self.text
        )

    def _mcp(self, request):
        """The least of an MCP server."""
        tool = {"name": "look_up", "inputSchema": {"type": "object"}}
        greeting = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "shop", "version": "1"}}
        results = {"initialize": greeting | {"capabilities": {"tools": {}}}, "tools/list": {"tools": [tool]}}
        if "id" not in (request.body or {}):
            return raw(202)
        result = results.get(request.body["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown method"}}
        return {"jsonrpc": "2.0", "id": request.body["id"], **answer}
