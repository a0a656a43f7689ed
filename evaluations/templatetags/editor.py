"""The editor's inputs. Built in Python, since a full scenario has thousands of them."""

from functools import cache
from typing import Any

from django import template
from django.template import Context
from django.utils.html import format_html, format_html_join
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from evaluations.checks import KINDS
from evaluations.checks.fields import fields_of
from evaluations.editor.forms import CheckForm
from evaluations.editor.models import WorkingCopy
from evaluations.editor.services import working_copies
from evaluations.suites.models import Suite
from tenants.actors import Actor
from tenants.templatetags.console import icon

register = template.Library()

OPTIONS = {
    "text": gettext_lazy("Text"),
    "number": gettext_lazy("Number"),
    "boolean": gettext_lazy("True or false"),
    "fields": gettext_lazy("Named values"),
    "json": "JSON",
    "error": gettext_lazy("An error"),
    "nothing": gettext_lazy("No answer"),
    "turn": gettext_lazy("This turn"),
    "conversation": gettext_lazy("The conversation"),
}
ACTIONS = {
    "up": ("up", gettext_lazy("Move up")),
    "down": ("down", gettext_lazy("Move down")),
    "copy": ("copy", gettext_lazy("Duplicate")),
    "remove": ("trash", gettext_lazy("Remove")),
}
_BUTTON = (
    '<button class="quiet small icon-only" name="do" value="{0}:{1}"{2} '
    'aria-label="{3}" title="{3}">{4}</button>'
)
# A browser drops the line break that opens a textarea, so one is added for it to drop.
_AREA = '<textarea {attributes} rows="1" dir="auto">\n{value}</textarea>'
WIDGETS = {
    "line": '<input {attributes} value="{value}" dir="auto">',
    "tool": '<input {attributes} value="{value}" list="tools" spellcheck="false">',
    "number": '<input {attributes} value="{value}" inputmode="decimal">',
    "choice": "<select {attributes}>{value}</select>",
    "text": _AREA,
    "lines": _AREA,
    "json": _AREA.replace('dir="auto"', 'class="mono" spellcheck="false"'),
}


@register.simple_tag(takes_context=True)
def control(
    context: Context, at: str, name: str, label: str, value: str, widget: str = "text", **options: Any
) -> str:
    """One labelled input, with the refusal that names it."""
    path = f"{at}.{name}" if at else name
    error = context["errors"].pop(path, None)
    attributes = format_html('id="f-{0}" name="{0}"', path)
    if error:
        attributes += format_html(' aria-invalid="true" aria-describedby="e-{}"', path)
    if widget == "text" and options.get("help"):
        attributes += format_html(' placeholder="{}"', options["help"])
    if widget == "flag":
        box = '<label class="check"><input type="checkbox" {}{}>{}</label>'
        return format_html(box, attributes, " checked" if value else "", label)
    if widget == "choice":
        value = _options(options["choices"], value)
    return format_html(
        '<div class="field as-{}"><label for="f-{}" title="{}">{}</label>{}{}</div>',
        widget,
        path,
        options.get("help", ""),
        label,
        format_html(WIDGETS[widget], attributes=attributes, value=value),
        format_html('<p class="errorlist" id="e-{}">{}</p>', path, error) if error else "",
    )


@register.simple_tag(takes_context=True)
def check_controls(context: Context, at: str, check: CheckForm) -> str:
    fields = [field for field in fields_of(check.kind) if field.widget != "pairs"]
    controls = (
        control(
            context,
            at,
            f.name,
            _(f.label),
            check.text(f.name),
            f.widget,
            choices=f.choices,
            help=f.help and _(f.help),
        )
        for f in fields
    )
    return format_html_join("", "{}", zip(controls))


@register.filter
def summary(check: CheckForm) -> str:
    """Its kind, and what was typed into its first field unless that is a mere setting."""
    label, first = _(KINDS[check.kind].label), fields_of(check.kind)[0]
    text = check.text(first.name) if first.default is None else ""
    return f"{label}: {text[:80]}" if text else label


@register.filter
def has_arguments(check: CheckForm) -> bool:
    return any(field.widget == "pairs" for field in fields_of(check.kind))


@register.simple_tag(takes_context=True)
def errors_left(context: Context, at: str = "") -> str:
    """The refusals at or below a path that no input has shown."""
    errors = context["errors"]
    left = [path for path in errors if not at or f"{path}.".startswith(f"{at}.")]
    rows = ((path.removeprefix(at).strip("."), errors.pop(path)) for path in left)
    line = '<p class="errorlist" role="alert" tabindex="-1">{}</p>'
    return format_html_join("", line, ((f"{inside}: {text}" if inside else text,) for inside, text in rows))


@register.simple_tag(takes_context=True)
def row_actions(context: Context, at: str, verbs: str = "up down copy remove") -> str:
    off = {"up": context["forloop"]["first"], "down": context["forloop"]["last"]}
    rows = (
        (verb, at, " disabled" if off.get(verb) else "", *_face(verb, get_language()))
        for verb in verbs.split()
    )
    return format_html('<span class="row-tools">{}</span>', format_html_join("", _BUTTON, rows))


@cache
def _face(verb: str, language: str) -> tuple[str, str]:
    return str(ACTIONS[verb][1]), icon(ACTIONS[verb][0])


@register.simple_tag
def path(*parts: Any) -> str:
    return ".".join(str(part) for part in parts if part != "")


@register.filter
def item(mapping: dict[str, Any], key: str) -> Any:
    return mapping.get(key)


@register.simple_tag
def unsaved_scenarios(actor: Actor, suite: Suite) -> list[WorkingCopy]:
    return list(working_copies(actor, suite).only("suite_id", "scenario_id", "title"))


def _options(choices: str | list[str], chosen: str) -> str:
    values = choices.split() if isinstance(choices, str) else choices
    rows = ((value, " selected" if value == chosen else "", OPTIONS.get(value, value)) for value in values)
    return format_html_join("", '<option value="{}"{}>{}</option>', rows)
