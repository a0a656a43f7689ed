"""The cells of a run's grid. Built in Python, since a page has more than a thousand."""

from functools import lru_cache

from django import template
from django.template import Context
from django.utils.html import escape
from django.utils.safestring import mark_safe
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from evaluations.runs.grid import Cell
from tenants.console.statuses import status_label, tone

register = template.Library()

SIGNS = {
    "passed": "✓",
    "failed": "✕",
    "errored": "!",
    "warnings": "~",
    "unchecked": "–",
    "flaky": "",
    "pending": "",
}


@register.simple_tag(takes_context=True)
def grid_cells(context: Context, cells: list[Cell], swap: bool = False) -> str:
    """With `swap`, each replaces the cell of the same step on a page that is already open."""
    steps, extra = escape(context["steps_url"]), ' hx-swap-oob="true"' if swap else ""
    repeated, language = context["run"].repeats > 1, get_language()
    return mark_safe(
        "".join(
            f'<a id="c{cell.place}-{cell.position}" href="{steps}/{cell.place + 1}/{cell.position + 1}"'
            f"{extra} {_face(cell._replace(place=0, newest=0), repeated, language)}</a>"
            for cell in cells
        )
    )


@register.filter
def sign(state: str) -> str:
    return SIGNS[state]


@lru_cache(maxsize=4096)
def _face(cell: Cell, repeated: bool, language: str) -> str:
    state = cell.state
    words = [_("Step %(number)d") % {"number": cell.position + 1}]
    words.append(status_label(state) if cell.played else _("No result"))
    counted = repeated and cell.played > 0
    if counted:
        words.append(_("%(passed)d of %(total)d passed") % {"passed": cell.passed, "total": cell.played})
    if counted and cell.errored:
        words.append(_("%(count)s errored") % {"count": cell.errored})
    if cell.overruled:
        words.append(_("Overruled"))
    style = (tone(state) if cell.played else "blank") + (" overruled" if cell.overruled else "")
    text = (
        f"{cell.passed}/{cell.played}" if counted and state not in ("unchecked", "errored") else SIGNS[state]
    )
    label = escape(" · ".join(words))
    return f'class="cell {style}" tabindex="-1" title="{label}" aria-label="{label}">{text}'
