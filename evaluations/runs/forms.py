from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from evaluations.runs.schemas import RunIn
from evaluations.suites.models import Suite
from evaluations.suites.reading import agents_of
from runtime.agents.models import AgentVersion
from runtime.versions.models import DRAFT
from tenants.actors import Actor
from tenants.console.forms import ServiceForm
from tenants.schemas import Json

VERSIONS_OFFERED = 25


class StartForm(ServiceForm):
    """`agent_id` carries the version too, as `<id>@<number>`, since each agent has its own versions."""

    agent_id = forms.ChoiceField(label=_("Agent and version"), required=False)
    evaluation_version = forms.TypedChoiceField(
        label=_("Version of the suite"),
        coerce=int,
        help_text=_("A run of a draft is a preview: it stays out of the charts, and keys cannot see it."),
    )
    repeats = forms.IntegerField(
        label=_("Repeats"),
        help_text=_("Playing each scenario several times, up to 20, shows which steps are flaky."),
        # An estimate that arrives must not undo what was typed while it was on its way.
        widget=forms.NumberInput({"min": 1, "max": 20, "hx-preserve": "true"}),
    )

    def __init__(self, *args: Any, actor: Actor, suite: Suite, **options: Any) -> None:
        super().__init__(*args, **options)
        asked = self["evaluation_version"].value()
        numbers = suite.versions.order_by("-number").values_list("number", "status")
        versions = [(number, _version(number, status, suite.version)) for number, status in numbers]
        self.fields["evaluation_version"].choices = [  # type: ignore[attr-defined]
            each for age, each in enumerate(versions) if age < VERSIONS_OFFERED or str(each[0]) == str(asked)
        ]
        number = next(
            (number for number, _label in versions if str(number) == str(asked)), suite.shown.number
        )
        linked = suite.version_find(actor, number).content["agents"]
        self.fields["agent_id"].choices = _agents(actor, linked)  # type: ignore[attr-defined]

    @staticmethod
    def run_in(data: Json) -> RunIn:
        agent_id, _at, version = data["agent_id"].partition("@")
        return RunIn.parse(
            data | {"agent_id": agent_id or None, "agent_version": int(version) if version else None}
        )


def _agents(actor: Actor, linked: list[str]) -> list[Any]:
    agents = agents_of(actor, linked)
    found = AgentVersion.objects.filter(parent__in=agents).order_by("-number")
    versions = list(found.values_list("parent_id", "number", "status"))
    groups = [
        (
            agent.name,
            [
                (f"{agent.id}@{number}", f"{agent.name} · {_version(number, status, agent.version)}")
                for parent_id, number, status in versions
                if parent_id == agent.id
            ][:VERSIONS_OFFERED],
        )
        for agent in agents
    ]
    default = _("%(agent)s, at its latest version") % {"agent": agents[0].name} if len(agents) == 1 else None
    return [("", default or _("Each agent, at its latest version")), *groups]


def _version(number: int, status: str, latest: int | None) -> str:
    if status == DRAFT:
        return _("Version %(number)d (draft)") % {"number": number}
    return (_("Version %(number)d (latest)") if number == latest else _("Version %(number)d")) % {
        "number": number
    }
