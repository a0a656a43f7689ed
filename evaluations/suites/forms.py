from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from runtime.agents.models import Agent
from runtime.catalogue.models import ChatModel
from tenants.actors import Actor
from tenants.console.forms import Choices, ServiceForm, TextArea
from tenants.keys.models import Key
from tenants.operators.roles import Role

NEW_KEY = "new"


class SuiteForm(ServiceForm):
    name = forms.CharField(label=_("Name"))
    description = TextArea(label=_("Description"), required=False, empty_value=None)
    agents = Choices(label=_("Agents"), help_text=_("Every scenario is played against each of them."))
    judge_model = forms.TypedChoiceField(
        label=_("Judge model"),
        required=False,
        empty_value=None,
        help_text=_("Scores the judged checks, such as polite tone."),
    )
    run_as_key_id = forms.TypedChoiceField(
        label=_("Runs as key"),
        required=False,
        empty_value=None,
        help_text=_("Its policy and cap hold for every run. Runs from the console need one."),
    )
    concurrency = forms.IntegerField(
        label=_("Scenarios at once"),
        required=False,
        help_text=_("Leave empty, unless the agent’s tools share state."),
    )
    opened = forms.JSONField(widget=forms.HiddenInput, required=False)

    def __init__(self, *sent: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*sent, **options)
        choices = {
            "agents": Agent.visible_to(actor).order_by("name").values_list("id", "name"),
            "judge_model": _judges(actor, self.initial.get("judge_model")),
            "run_as_key_id": _keys(actor, self.initial.get("run_as_key_id")),
        }
        for name, offered in choices.items():
            self.fields[name].choices = list(offered)  # type: ignore[attr-defined]


def _judges(actor: Actor, chosen: str | None) -> list[tuple[str, Any]]:
    names = {*ChatModel.visible_to(actor).values_list("name", flat=True), settings.DEPLOYMENT_MODEL, chosen}
    return [("", _("None")), *((name, name) for name in sorted(filter(None, names)))]


def _keys(actor: Actor, chosen: str | None) -> list[tuple[str, Any]]:
    keys: dict[str, Any] = {"": _("None: the key that starts the run")}
    if actor.holds(Role.ADMINISTRATOR) and actor.has("management"):
        keys[NEW_KEY] = _("A new key, only for this suite’s runs")
    usable = Key.visible_to(actor).filter(capabilities__contains=["threads"]).order_by("name")
    keys |= {key.id: key.name for key in usable if key.is_active}
    if chosen and chosen != NEW_KEY:
        keys.setdefault(chosen, _("%(key)s (can no longer run)") % {"key": chosen})
    return list(keys.items())
