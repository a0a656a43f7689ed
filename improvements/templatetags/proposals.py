from itertools import zip_longest
from typing import Any

from django import forms, template
from django.conf import settings
from django.utils.html import format_html, format_html_join

from evaluations.suites.models import NEEDS
from improvements.pages import check_label
from improvements.proposals.wording import KIND_LABELS
from improvements.pseudonymisation.spans import PLACEHOLDER
from improvements.scenarios.services import suites_for
from runtime.turns.models import Thread
from tenants.operators.roles import Role
from tenants.schemas import Json

register = template.Library()
register.filter(check_label)


@register.filter
def kind_label(kind: str) -> Any:
    return KIND_LABELS[kind]


@register.filter
def field(form: forms.Form, name: str) -> forms.BoundField:
    return form[name]


@register.filter
def placeholders_marked(text: str) -> str:
    pieces = zip_longest(PLACEHOLDER.split(text), PLACEHOLDER.findall(text))
    marked = ((words, format_html("<mark>{}</mark>", found) if found else "") for words, found in pieces)
    return format_html_join("", "{}{}", marked)


@register.inclusion_tag("improvements/conversation_actions.html", takes_context=True)
def conversation_actions(context: template.Context, thread: Thread) -> Json:
    actor = context["actor"]
    suites = suites_for(actor, thread) if actor.has(*NEEDS) else []
    may_draft = actor.has(*NEEDS) and bool(suites or actor.holds(Role.EDITOR)) and not thread.agent.deleted_at
    return {
        "request": context["request"],
        "thread": thread,
        "suites": suites,
        "may_draft": may_draft,
        "may_preview": settings.IMPROVEMENTS_ENABLED and actor.has("improvements"),
    }
