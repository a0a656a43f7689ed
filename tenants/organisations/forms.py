import json
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from pydantic_core import from_json

from tenants.console.forms import Lines, ServiceForm
from tenants.console.reach import Globs, ReachForm
from tenants.schemas import Json


class SettingsForm(ServiceForm):
    name = forms.CharField(label=_("Name"))
    tracing_enabled = forms.BooleanField(
        label=_("Store traces"),
        required=False,
        help_text=_(
            "The full exchanges with models and tools. Without them, analyses can only give figures."
        ),
    )
    retention_days = forms.IntegerField(
        label=_("Keep conversations for (days)"),
        required=False,
        help_text=_(
            "Older conversations, and the texts of older runs, are deleted for good. Empty keeps everything."
        ),
    )
    analysis_model = forms.CharField(
        label=_("Analysis model"),
        required=False,
        empty_value=None,
        help_text=_("The name of the model that reads pseudonymised traffic. Empty uses the deployment's."),
    )
    assist_model = forms.CharField(
        label=_("Assist model"),
        required=False,
        empty_value=None,
        help_text=_("For your own programs to read from the API. Trialcore never calls it."),
    )
    key_management_reserved = forms.BooleanField(
        label=_("Reserve key management"),
        required=False,
        help_text=_("Keys of the organisations below this one can then make no management writes."),
    )


class LimitsForm(ReachForm):
    name = None  # type: ignore[assignment]


class Conditions(Lines):
    """`attribute = value`, one to a line. Numbers, true and false are read as such unless they are quoted."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(conditions_written(value)) if isinstance(value, dict) else value

    def clean(self, value: Any) -> Json:
        pairs = [[part.strip() for part in line.split("=", 1)] for line in super().clean(value)]
        if any(len(pair) != 2 for pair in pairs):
            raise forms.ValidationError(_("Write each line as attribute = value."))
        if len({name for name, _text in pairs}) < len(pairs):
            raise forms.ValidationError(_("An attribute appears twice. Make a rule for each value."))
        return {name: _read(text) for name, text in pairs}


class RuleForm(ServiceForm):
    when = Conditions(
        label=_("When"),
        required=False,
        help_text=_(
            "One condition a line, such as department = payroll. All must hold. Empty matches everyone."
        ),
    )
    allow__agents = Globs(_("Agents"))
    allow__models = Globs(_("Models"))
    allow__tools = Globs(_("Tools"))
    allow__skills = Globs(_("Skills"))


def conditions_written(when: Json) -> list[str]:
    return [f"{name} = {_written(value)}" for name, value in when.items()]


def _written(value: Any) -> str:
    plain = isinstance(value, str) and value.isprintable() and _read(value.strip()) == value
    return value if plain else json.dumps(value, ensure_ascii=not str(value).isprintable())


def _read(text: str) -> Any:
    try:
        value = from_json(text, allow_inf_nan=False)
    except ValueError:
        return text
    return value if isinstance(value, str | bool | int | float) else text
