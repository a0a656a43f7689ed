"""The console's components and formats, as template tags and filters."""

from typing import Any

from django import template
from django.db.models import Model
from django.template import Context
from django.template.base import Parser, Token
from django.template.defaulttags import URLNode, url
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import gettext as _

from tenants.actors import Actor
from tenants.console import formats, navigation, statuses
from tenants.operators.roles import Role, organisations_of
from tenants.operators.setup import is_set_up
from tenants.schemas import Json

register = template.Library()

for _filter in (
    formats.number,
    formats.money,
    formats.percent,
    formats.duration,
    formats.moment,
    formats.pretty_json,
    formats.short_id,
    statuses.badge,
    statuses.tone,
    statuses.status_label,
):
    register.filter(_filter)
register.simple_tag(is_set_up)


@register.filter
def may_edit(actor: Actor, row: Model) -> bool:
    return actor.holds(Role.EDITOR, row)


@register.filter
def may_publish(actor: Actor, row: Model) -> bool:
    return actor.holds(Role.ADMINISTRATOR, row)


@register.tag
def org_url(parser: Parser, token: Token) -> URLNode:
    """`url`, with the current organisation as its first argument."""
    node = url(parser, token)
    node.args.insert(0, parser.compile_filter("request.actor.organisation.id"))
    return node


@register.inclusion_tag("components/sidebar.html", takes_context=True)
def sidebar(context: Context) -> Json:
    request = context["request"]
    groups = navigation.groups_for(request.actor)
    return {
        "request": request,
        "organisation": request.actor.organisation,
        "organisations": organisations_of(request.user),
        "groups": groups,
        "current": context.get("section") or navigation.current(groups, request.path),
    }


@register.inclusion_tag("components/post_button.html")
def post_button(url: str, label: str, confirm: str = "", icon: str = "", **fields: Any) -> Json:
    style = fields.pop("class", "")
    return {"url": url, "label": label, "confirm": confirm, "icon": icon, "class": style, "fields": fields}


@register.simple_tag
def icon(name: str) -> str:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("img/icons.svg"), name
    )


@register.simple_tag(takes_context=True)
def tab(context: Context, url: str, label: str, count: int | None = None, current: Any = None) -> str:
    current = context["request"].path == url if current is None else current
    mark = mark_safe(' aria-current="page"') if current else ""
    counter = (
        "" if count in (None, "") else format_html(' <span class="count">{}</span>', formats.number(count))
    )
    return format_html('<a href="{}"{}>{}{}</a>', url, mark, label, counter)


@register.simple_tag
def copy_button(text: str = "") -> str:
    """Without a text it copies the `pre` beside it."""
    button = '<button type="button" class="{}" data-copy="{}" aria-label="{}">{}{}</button>'
    return format_html(button, "copy quiet small icon-only", text, _("Copy"), icon("copy"), icon("check"))


@register.simple_block_tag
def snippet(content: str) -> str:
    return format_html('<div class="snippet"><pre>{}</pre>{}</div>', captured(content), copy_button())


@register.simple_block_tag
def captured(content: str) -> str:
    """The content has been escaped while it was rendered."""
    return mark_safe(content.strip())


@register.simple_block_tag
def empty_state(content: str, title: str, text: str = "") -> str:
    explanation = format_html("<p>{}</p>", text) if text else ""
    return format_html('<div class="empty"><h2>{}</h2>{}{}</div>', title, explanation, content)


@register.simple_block_tag
def dialog(content: str, id: str, title: str, show: bool = False, **attributes: str) -> str:
    return format_html(
        '<dialog id="{id}" class="{style}" aria-labelledby="{id}-title"{show}>'
        '<header><h2 id="{id}-title">{title}</h2>'
        '<button type="button" class="quiet small icon-only" data-close aria-label="{close}">{icon}</button>'
        "</header>{content}</dialog>",
        id=id,
        style=attributes.get("class", ""),
        show=" data-show" if show else "",
        title=title,
        close=_("Close"),
        icon=icon("close"),
        content=content,
    )
