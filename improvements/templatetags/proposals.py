from typing import Any

from django import forms, template

from improvements.pages import check_label
from improvements.proposals.wording import KIND_LABELS

register = template.Library()
register.filter(check_label)


@register.filter
def kind_label(kind: str) -> Any:
    return KIND_LABELS[kind]


@register.filter
def field(form: forms.Form, name: str) -> forms.BoundField:
    return form[name]
