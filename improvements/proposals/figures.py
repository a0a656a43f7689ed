"""A finding's figures in plain words. A figure that is not named here still shows, under its own name."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from tenants.console.formats import money, number, percent
from tenants.schemas import Json

LABELS = {
    "share": _("Share"),
    "turns": _("Turns"),
    "tool": _("Tool"),
    "skill": _("Skill"),
    "agents": _("Agents"),
    "sampled": _("Read by the model"),
    "estimated": _("Estimated from a sample"),
    "turns_in_vain": _("Turns that looked for a tool in vain"),
    "other_share": _("Other turns that ended badly"),
    "people": _("People"),
    "words": _("Words"),
    "tools": _("Tools"),
    "topic": _("Topic"),
    "topics": _("Topics"),
    "calls": _("Calls"),
    "failures": _("Failed calls"),
    "cause": _("Cause"),
    "causes": _("Commonest causes"),
    "conversations": _("Conversations affected"),
    "cost_eur": _("Cost of these turns"),
    "calls_saved_per_month": _("Calls saved a month"),
    "tokens_saved_per_month": _("Tokens saved a month"),
    "monthly_saving_eur": _("Saving a month"),
    "turns_per_month": _("Turns a month"),
    "scenarios": _("Scenarios"),
}
SHARE_OF = {
    "missing_tool": _("Turns that lacked a tool"),
    "failing_skill": _("The skill’s turns that ended badly"),
    "failing_tool": _("Failure rate"),
    "off_purpose_agent": _("Conversations outside its purpose"),
    "repeated_first_call": _("Conversations that open with this call"),
    "recurring_failure": _("Conversations that went wrong this way"),
    "instruction_procedure": _("Share of the instructions"),
    "shared_procedure": _("Conversations with this sequence"),
    "evaluation_drafts": _("Conversations that no scenario is like"),
    "unused_skill": _("Turns that loaded it"),
}
# Their share is one of conversations, and `turns` counts those.
OF_CONVERSATIONS = {
    "off_purpose_agent",
    "repeated_first_call",
    "recurring_failure",
    "shared_procedure",
    "evaluation_drafts",
}
# Its share is one of the instructions, which no traffic changes.
OF_INSTRUCTIONS = "instruction_procedure"
# The proof shows these.
OF_A_TRIAL = {"baseline", "candidate", "cannot_show", "trial_id", "draft_version"}
# With these a check recognises its finding in the next analysis.
BOOKKEEPING = {"procedure", "instructions"}


class Figure(NamedTuple):
    label: Any
    value: str


class Table(NamedTuple):
    label: Any
    headings: list[tuple[Any, bool]]
    rows: list[list[tuple[str, bool]]]  # Each cell's text, and whether it is a number.


class Figures(NamedTuple):
    amounts: list[Figure]
    facts: list[Figure]
    tables: list[Table]


def share_label(check: str) -> Any:
    return SHARE_OF.get(check, LABELS["share"])


def figures_shown(check: str, figures: Json) -> Figures:
    shown = Figures([], [], [])
    hidden = OF_A_TRIAL | BOOKKEEPING | ({"turns"} if check == OF_INSTRUCTIONS else set())
    names = [name for name in figures if name not in hidden]
    labels = {"share": share_label(check), "turns": _turns_label(check, figures)}
    for name in sorted(names, key=lambda each: each != "share"):
        value, label = figures[name], labels.get(name) or _label(name)
        if isinstance(value, list) and value and all(isinstance(row, dict) for row in value):
            shown.tables.append(_table(label, value))
        elif _is_number(value):
            shown.amounts.append(Figure(label, _text(name, value)))
        elif value or (value is None and name.endswith("_eur")):
            shown.facts.append(Figure(label, _text(name, value)))
    return shown


def _turns_label(check: str, figures: Json) -> Any:
    if check in OF_CONVERSATIONS and "share" in figures:
        return _("All conversations")
    return _("Turns that called it") if check == "failing_tool" else LABELS["turns"]


def _table(label: Any, rows: list[Json]) -> Table:
    numeric = {name: _is_number(value) for row in rows for name, value in row.items() if value is not None}
    cells = [[(_text(name, row.get(name)), kind) for name, kind in numeric.items()] for row in rows]
    return Table(label, [(_label(name), kind) for name, kind in numeric.items()], cells)


def _label(name: str) -> Any:
    return LABELS.get(name) or name.replace("_", " ").capitalize()


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _text(name: str, value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_text(key, item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(_text(name, item) for item in value)
    if isinstance(value, bool):
        return str(_("Yes") if value else _("No"))
    return value if isinstance(value, str) else _format_of(name)(value)


def _format_of(name: str) -> Callable[[Any], str]:
    return percent if "share" in name else money if "eur" in name.split("_") else number
