"""The fields for what a key or an organisation may reach: capabilities, a policy and a cap."""

from typing import Any

from django import forms
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from tenants.console.forms import Amount, Choices, Lines, ServiceForm
from tenants.policy import CAPABILITIES

MEANINGS = {
    "management": _("Keys, models, webhooks and settings"),
    "agents": _("Read and write agents"),
    "prompts": _("Read and write prompts"),
    "skills": _("Read and write skills"),
    "tools": _("Read and write tools"),
    "threads": _("Make turns, read its own"),
    "traces": _("Read every conversation"),
    "ingest": _("Send traffic in, read nothing"),
    "memory": _("Read and write memory"),
    "schedules": _("Schedule runs"),
    "evaluations": _("Suites and runs; needs agents"),
    "improvements": _("Analyses and proposals"),
}


class Globs(Lines):
    """`*` stands for null. Empty allows nothing, so that saving a form never widens a policy."""

    def __init__(self, label: Any) -> None:
        super().__init__(
            label=label, required=False, widget=forms.Textarea({"rows": 1, "spellcheck": "false"})
        )

    def prepare_value(self, value: Any) -> Any:
        return "*" if value is None else super().prepare_value(value)

    def clean(self, value: Any) -> list[str] | None:
        globs = super().clean(value)
        return None if globs == ["*"] else globs


class ReachForm(ServiceForm):
    name = forms.CharField(label=_("Name"))
    capabilities = Choices(
        label=_("Capabilities"),
        required=False,
        choices=lambda: [
            (name, format_html('<span>{}<small class="help">{}</small></span>', name, MEANINGS[name]))
            for name in CAPABILITIES
        ],
    )
    policy__agents = Globs(_("Agents"))
    policy__models = Globs(_("Models"))
    policy__tools = Globs(_("Tools"))
    policy__prompts = Globs(_("Prompts"))
    policy__skills = Globs(_("Skills"))
    policy__require_subject = forms.BooleanField(
        label=_("Every request must name a person in X-Core-Subject"), required=False
    )
    monthly_cost_cap_eur = Amount(
        label=_("Monthly cap in euros"),
        required=False,
        help_text=_("Empty means no cap. Under a cap, a model without a price is refused."),
    )
