from typing import Any

from django import forms
from django.conf import settings as deployment
from django.utils.translation import gettext_lazy as _

from improvements.detectors import DETECTORS
from improvements.detectors.base import Detector
from improvements.proposals.changes import KINDS
from improvements.proposals.wording import KIND_LABELS
from runtime.catalogue.services import model_names
from tenants.actors import Actor
from tenants.console.forms import Lines, ServiceForm
from tenants.console.zones import zone_field
from tenants.keys.models import Key
from tenants.schemas import Json

LEVELS = {"propose": _("Only propose"), "draft": _("Write a draft"), "publish": _("Publish")}


class SettingsForm(ServiceForm):
    enabled = forms.BooleanField(
        label=_("Analyse this organisation’s conversations"),
        required=False,
        help_text=_(
            "This is your organisation’s consent. The analysis model then reads conversations, with the "
            "personal data replaced, and its calls count towards the monthly cap."
        ),
    )
    analysis_model = forms.TypedChoiceField(
        label=_("Analysis model"),
        required=False,
        empty_value=None,
        help_text=_("It explains findings and drafts changes. Without one, most findings have figures only."),
    )
    max_model_calls = forms.IntegerField(label=_("Most model calls in one analysis"))
    cron = forms.CharField(
        label=_("When"), help_text=_("A cron expression. 0 3 * * 1 is every Monday at 03:00.")
    )
    timezone = zone_field()
    window_days = forms.IntegerField(label=_("Days to read"))
    min_turns = forms.IntegerField(
        label=_("Fewest turns"), help_text=_("A share needs this many turns behind it.")
    )
    dismiss_quiet_days = forms.IntegerField(
        label=_("Quiet days"), help_text=_("After a dismissal, unless the share doubles.")
    )
    pseudonymisation__extra_terms = Lines(
        label=_("Always replace"), required=False, help_text=_("One to a line, such as a client’s name.")
    )
    pseudonymisation__keep_terms = Lines(
        label=_("Never replace"), required=False, help_text=_("One to a line, such as a product’s name.")
    )
    trial_key_id = forms.TypedChoiceField(
        label=_("Trial key"),
        required=False,
        empty_value=None,
        help_text=_("Trials and proofs run as this key. It needs a monthly cap, which is their budget."),
    )
    prove_automatically = forms.BooleanField(
        label=_("Start a proof for each new proposal"),
        required=False,
        help_text=_("An analysis then publishes by itself only what a proof has cleared."),
    )

    def __init__(self, *sent: Any, actor: Actor, **options: Any) -> None:
        super().__init__(*sent, **options)
        offered = {"analysis_model": _models(actor), "trial_key_id": _keys(actor)}
        for name, choices in offered.items():
            if chosen := self.initial[name]:
                choices.setdefault(chosen, _("%(name)s (no longer available)") % {"name": chosen})
            self.fields[name].choices = choices  # type: ignore[attr-defined]
        by_label = sorted(DETECTORS.items(), key=lambda each: str(each[1].label))
        self.checks = [self._check(name, detector) for name, detector in by_label]
        self.levels = [self._level(name) for name, kind in KINDS.items() if len(kind.levels) > 1]

    def document(self) -> Json:
        """Only what was changed, so that all else keeps following the defaults."""
        self.cleaned_data = {name: self.cleaned_data[name] for name in self.changed_data}
        return super().document()

    def _check(self, name: str, detector: type[Detector]) -> tuple[type[Detector], str, str | None]:
        switch, limit = f"checks__{name}__enabled", f"checks__{name}__threshold"
        self.fields[switch] = forms.BooleanField(label=detector.label, required=False)
        if (default := detector.model_fields["threshold"].default) is None:
            return detector, switch, None
        kind, label = (
            (forms.FloatField, _("Threshold, 0 to 1"))
            if isinstance(default, float)
            else (forms.IntegerField, _("Threshold"))
        )
        self.fields[limit] = kind(label=label)
        return detector, switch, limit

    def _level(self, kind: str) -> str:
        choices = [(level, LEVELS[level]) for level in KINDS[kind].levels]
        self.fields[f"apply_level__{kind}"] = forms.ChoiceField(label=KIND_LABELS[kind], choices=choices)
        return f"apply_level__{kind}"


def _models(actor: Actor) -> dict[str, Any]:
    default = deployment.ANALYSIS_MODEL
    none = _("The installation’s: %(name)s") % {"name": default} if default else _("None")
    return {"": none} | {name: name for name in model_names(actor, routers=False)}


def _keys(actor: Actor) -> dict[str, Any]:
    keys = Key.visible_to(actor).order_by("name")
    uncapped = _("%(name)s (no cap)")
    return {"": _("None")} | {
        key.id: uncapped % {"name": key.name} if key.monthly_cost_cap_eur is None else key.name
        for key in keys
    }
