from django import template
from django.template import Context

from improvements.proposals.models import Proposal
from improvements.trials.panels import Panel, settings_overview
from tenants.console.formats import ABSENT, percent

register = template.Library()
register.simple_tag(settings_overview, name="trial_settings")


@register.simple_tag(takes_context=True)
def trial_panel(context: Context, proposal: Proposal) -> Panel:
    return Panel(context["actor"], proposal, context.get("change", proposal.suggested))


@register.filter
def signed_percent(share: float | None) -> str:
    return ABSENT if share is None else f"{'+' if share > 0 else '−' if share else ''}{percent(abs(share))}"
