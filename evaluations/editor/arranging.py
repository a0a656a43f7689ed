"""Adding, moving, duplicating and removing the parts of a scenario in the editor."""

from typing import Any

from evaluations.editor.forms import (
    CheckForm,
    Form,
    MockForm,
    PairForm,
    ScenarioForm,
    SimulationForm,
    StepForm,
)
from tenants.errors import Malformed
from tenants.ids import new_id

_BLANKS: dict[str, type[Form]] = {
    "steps": StepForm,
    "variables": PairForm,
    "tool_variables": PairForm,
    "arguments": PairForm,
    "fields": PairForm,
    "mocks": MockForm,
}
_PARTS = {*_BLANKS, "checks", "simulation"}


def arrange(form: ScenarioForm, action: str) -> str:
    """Do `verb:path`, and return the path that should get the focus.

    A check is added by `add:path:kind`, and a named value by `add:path:type:name`.
    """
    try:
        verb, path, *details = action.split(":", 3)
        if verb == "open":
            return path
        if path == "simulation":
            form.simulation = SimulationForm() if verb == "add" else None
            return path
        if verb == "add":
            rows = _at(form, path)
            rows.append(_new_row(path.split(".")[-1], details))
            return f"{path}.{len(rows) - 1}"
        parent, _, index = path.rpartition(".")
        return f"{parent}.{_rearranged(_at(form, parent), int(index), verb)}"
    except (LookupError, ValueError, AttributeError, TypeError):
        raise Malformed("The editor has no such action.") from None


def moved(rows: list[Any], index: int, verb: str) -> int:
    """Move a row `up`, `down`, to the `top` or to the `bottom`, and return where it ends."""
    last = len(rows) - 1
    place = {"up": max(index - 1, 0), "down": min(index + 1, last), "top": 0, "bottom": last}[verb]
    rows.insert(place, rows.pop(index))
    return place


def _new_row(part: str, details: list[str]) -> Form:
    if part == "checks":
        return CheckForm.of({"kind": details[0]})
    return _BLANKS[part].model_validate(dict(zip(("type", "name"), details, strict=False)))


def _rearranged(rows: list[Any], index: int, verb: str) -> int:
    if verb == "remove":
        del rows[index]
        return min(index, len(rows) - 1)
    if verb == "copy":
        fresh = {"id": new_id("evt")} if isinstance(rows[index], StepForm) else {}
        rows.insert(index + 1, rows[index].model_copy(update=fresh, deep=True))
        return index + 1
    return moved(rows, index, verb)


def _at(form: ScenarioForm, path: str) -> Any:
    place: Any = form
    for part in path.split("."):
        place = getattr(place, part) if part in _PARTS else place[int(part)]
    return place
