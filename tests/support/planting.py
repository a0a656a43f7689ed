"""Findings that a test dictates, taken through a real analysis in the place of a check's own."""

from collections import defaultdict

import pytest

from evaluations.suites.models import Suite
from improvements.detectors import DETECTORS
from improvements.detectors.base import Draft, Finding
from runtime.agents.models import Agent
from runtime.memory.models import MemoryStore
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from tests.support.running import Suites, contains, scenario, step

CHECK = "failing_tool"
ADDITION = {"instructions_addition": "Ask for the order number first."}
MODELS = {model.prefix: model for model in (Agent, Prompt, Skill, Suite, MemoryStore)}


def skill_md(name="returns", body="Ask for the order."):
    return f"---\nname: {name}\ndescription: How to take a return\n---\n{body}"


def row(target):
    """The row behind an API object. An unsaved row stands for something that does not exist yet."""
    return MODELS[target["id"][:3]].objects.get(pk=target["id"]) if isinstance(target, dict) else target


class Desk:
    """One agent with traffic, analyses turned on, and whatever findings the test plants."""

    def __init__(self, api, build, analyses, monkeypatch):
        self.api, self.build, self.analyses, self.monkeypatch = api, build, analyses, monkeypatch
        self.agent = build.agent(name="support", instructions="Be brief.")
        self.turn = build.say(self.agent, "Where is my order?")
        self.planted = defaultdict(dict)
        analyses.only(CHECK)
        analyses.configure(min_turns=1)
        self.detect(CHECK, self._found)

    def detect(self, check, function):
        """`function(window)` takes the place of the check's own detection."""
        self.monkeypatch.setattr(DETECTORS[check], "detect", lambda _, window: iter(function(window)))
        self.monkeypatch.setattr(DETECTORS[check], "needs_model", False)
        self.analyses.configure(checks={check: {"enabled": True}})

    def plant(self, change=ADDITION, kind="agent_version", target=None, *, key="lookup", check=CHECK, **rest):
        """`share` may be a function of the window. `more` drafts are each (part, kind, target, change)."""
        self.planted[check][key] = {
            "parts": [("", kind, target or self.agent, change), *rest.pop("more", [])]
        }
        self.planted[check][key] |= rest
        if check != CHECK:
            self.detect(check, self._found)

    def skill(self):
        """A published skill that the agent pins."""
        skill = self.api.post("/skills", {"name": "returns", "skill_md": skill_md()})
        self.agent = self.api.patch(f"/agents/{self.agent['id']}", {"skills": [{"id": skill["id"]}]})
        return skill

    def example(self, kind):
        """A target, a change of that kind to it, and some words that show the change."""
        cases = {"scenarios": [scenario(step("Can I return this?", contains("order")))]}
        match kind:
            case "agent_version":
                return self.agent, ADDITION, "Ask for the order number first."
            case "agent_trimmed":
                return self.agent, {"instructions": "Brief."}, "Brief."
            case "connector_request":
                return self.agent, {"description": "Track parcels."}, "Track parcels."
            case "agent_create":
                change = {"name": "billing", "instructions": "Explain bills.", "model": self.agent["model"]}
                return Agent(name="billing"), change, "Explain bills."
            case "prompt_version":
                prompt = self.api.post("/prompts", {"name": "tone", "template": "Be kind."})
                return prompt, {"template_addition": "Never guess."}, "Never guess."
            case "skill_create":
                return Skill(name="returns"), {"skill_md": skill_md()}, "Ask for the order."
            case "skill_rewrite":
                return self.skill(), {"skill_md": skill_md(body="Ask why.")}, "Ask why."
            case "skill_retire":
                return (skill := self.skill()), {"skill_id": skill["id"]}, "returns v1"
            case "memory_shared_fact":
                store = self.api.post("/memory-stores", {"name": "shop"})
                return store, {"text": "The shop closes at six."}, "The shop closes at six."
            case "evaluation_create":
                change = {"name": "Returns", "agents": [self.agent["id"]], **cases}
                return Suite(name="Returns"), change, "Can I return this?"
        return Suites(self.api).make(self.agent), cases, "Can I return this?"

    def clear(self):
        self.planted.clear()

    def propose(self, *args, **options):
        """Plants one finding, analyses, and returns its main proposal, whatever became of it."""
        known = {proposal["id"] for proposal in self.analyses.proposals("")}
        self.plant(*args, **options)
        self.analysis = self.analyses.run()
        new = [proposal for proposal in self.analyses.proposals("") if proposal["id"] not in known]
        assert new, self.analysis
        return new[0]

    def analyse(self, check=CHECK):
        return self.analyses.run()["checks"][check]

    def statuses(self):
        return [proposal["status"] for proposal in self.analyses.proposals("")]

    def _found(self, window):
        return [self._finding(window, key, **each) for key, each in self.planted[window.check].items()]

    def _finding(self, window, key, parts, share=0.3, agent=None, figures=None, rationale=None, **rest):
        share = share(window) if callable(share) else share
        told = {"title": f"The tool {key} often fails", "summary": "Three in ten calls fail.", "impact": 30}
        return Finding(
            agent=row(agent or self.agent),
            key=key,
            figures={"share": share, "turns": 100, "tool": key, **(figures or {})},
            fires=share >= 0.1,
            drafts=lambda: [
                Draft(kind, row(at), change, rationale, part) for part, kind, at, change in parts
            ],
            **told | {"evidence": lambda: list(window.turns())} | rest,
        )


def path(proposal, *rest):
    return "/".join([f"/improvements/proposals/{proposal['id']}", *rest])


def apply(caller, proposal, change=None, expect=201):
    return caller.post(path(proposal, "apply"), change and {"change": change}, expect=expect)


def decide(caller, proposal, status, expect=200, **body):
    return caller.patch(path(proposal), {"status": status, **body}, expect=expect)


@pytest.fixture
def desk(api, build, analyses, monkeypatch):
    return Desk(api, build, analyses, monkeypatch)
