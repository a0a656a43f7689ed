"""A proposal's change as a form: its texts, a field for each placeholder, and the scenarios to keep."""

import hashlib
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic_core import to_json

from evaluations.checks import KINDS as CHECKS
from evaluations.checks.fields import check_line, fields_of
from improvements.proposals.applying import target_of
from improvements.proposals.changes.revisions import AgentChange, PromptChange, SkillRewrite
from improvements.proposals.models import Proposal
from improvements.pseudonymisation.spans import PLACEHOLDER, placeholders
from runtime.versions.changes import LABELS
from tenants.console.forms import NESTING, Lines, ServiceForm, TextArea
from tenants.errors import Conflict, Invalid
from tenants.schemas import Json

Path = tuple[str | int, ...]
EDITABLE = {
    "name": gettext_lazy("Name"),
    "purpose": gettext_lazy("Purpose"),
    "model": gettext_lazy("Model"),
    "instructions": gettext_lazy("Instructions"),
    "instructions_addition": gettext_lazy("Add to the instructions"),
    "template": gettext_lazy("Template"),
    "template_addition": gettext_lazy("Add to the template"),
    "skill_md": "SKILL.md",
    "text": gettext_lazy("Shared fact"),
    "tools": gettext_lazy("Tools"),
    "add_tools": gettext_lazy("Tools to add"),
    "remove_tools": gettext_lazy("Tools to remove"),
    "add_skills": gettext_lazy("Skills to add"),
    "remove_skills": gettext_lazy("Skills to remove"),
}


@dataclass
class CheckRow:
    label: str
    field: str | None


@dataclass
class StepRow:
    input: str
    checks: list[CheckRow]


@dataclass
class ScenarioRow:
    """The names of one scenario's fields, and the scenario as it was drafted."""

    keep: str
    title: str
    steps: list[StepRow]
    drafted: Json

    @property
    def surroundings(self) -> list[tuple[Any, Json]]:
        names = ("variables", "tool_variables", "tool_mocks")
        return [(LABELS[name], self.drafted[name]) for name in names if self.drafted.get(name)]


class ChangeForm(ServiceForm):
    seen = forms.CharField(widget=forms.HiddenInput)
    note = TextArea(label=gettext_lazy("Note"), required=False, strip=True)

    def __init__(self, proposal: Proposal, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={"seen": _state(proposal), "note": proposal.note})
        self.proposal, self.base = proposal, proposal.suggested or _blank(proposal)
        self.fields["note"].widget.attrs |= {"rows": 1, "maxlength": 1000, "data-key": "n"}
        self._paths: dict[str, Path] = {}
        self.texts = [self._top(name) for name in EDITABLE if self.base.get(name) not in (None, [])]
        self.scenarios = [self._scenario(n, each) for n, each in enumerate(self.base.get("scenarios", []))]
        self.blanks = {each: self._blank_field(each) for each in placeholders(self.base)}

    def edited(self) -> Json | None:
        """The change as it was typed, or None where there is none. Placeholders without a value stay."""
        if not self.is_bound or "seen" not in self.data:
            return self.proposal.suggested
        self.is_valid()
        if self.data["seen"] != _state(self.proposal):
            raise Conflict(_("An analysis rewrote this change after you opened it. Open the proposal again."))
        change = deepcopy(self.base)
        for name, path in self._paths.items():
            if name in self.errors:
                raise Invalid(".".join(map(str, ("change", *path))), str(self.errors[name][0]))
            _put(change, path, self.cleaned_data[name])
        if self.scenarios:
            change["scenarios"] = [change["scenarios"][n] for n in self._kept()]
        values = {each: self.cleaned_data.get(name) or each for each, name in self.blanks.items()}
        return _filled({name: value for name, value in change.items() if value != ""}, values) or None

    def _kept(self) -> list[int]:
        return [n for n, row in enumerate(self.scenarios) if self.cleaned_data.get(row.keep)]

    def _refuse(self, path: str, message: str) -> None:
        parts = path.split(".")
        if parts[:2] == ["change", "scenarios"] and len(parts) > 2:
            parts[2] = str(self._kept()[int(parts[2])])
        left = placeholders(message) if path == "change" else []
        for name in (self.blanks[each] for each in left if each in self.blanks):
            self.add_error(name, _("Fill this in, or take it out of the text."))
        super()._refuse("" if path == "change" else ".".join(parts), message)

    def _top(self, name: str) -> str:
        value = self.base[name]
        if isinstance(value, list):
            field = Lines(label=EDITABLE[name], required=False, help_text=_("One to a line."))
            return self._add((name,), value, field)
        return self._text((name,), value, EDITABLE[name], mono=name == "skill_md")

    def _scenario(self, number: int, scenario: Json) -> ScenarioRow:
        at, keep = ("scenarios", number), f"keep{NESTING}{number}"
        self.fields[keep] = forms.BooleanField(label=_("Include"), required=False, initial=True)
        steps = [self._step((*at, "steps", n), step) for n, step in enumerate(scenario.get("steps", []))]
        return ScenarioRow(keep, self._text((*at, "title"), scenario["title"], _("Title")), steps, scenario)

    def _step(self, at: Path, step: Json) -> StepRow:
        checks = [self._check((*at, "checks", n), check) for n, check in enumerate(step.get("checks", []))]
        return StepRow(self._text((*at, "input"), step["input"], _("User")), checks)

    def _check(self, at: Path, check: Json) -> CheckRow:
        texts = [f.name for f in fields_of(check["kind"]) if f.widget == "text" and check.get(f.name)]
        if not texts:
            return CheckRow(check_line(check), None)
        label = check_line({name: value for name, value in check.items() if name != texts[0]})
        return CheckRow(label, self._text((*at, texts[0]), check[texts[0]], _(CHECKS[check["kind"]].label)))

    def _text(self, path: Path, value: str, label: Any, mono: bool = False) -> str:
        field = TextArea(label=label, required=False, mono=mono)
        field.widget.attrs |= {"rows": 3 if len(value) > 200 or not value else 1, "dir": "auto"}
        return self._add(path, value, field)

    def _add(self, path: Path, value: Any, field: forms.Field) -> str:
        name = NESTING.join(map(str, ("change", *path)))
        self.fields[name], self.initial[name], self._paths[name] = field, value, path
        return name

    def _blank_field(self, placeholder: str) -> str:
        name = f"placeholder{NESTING}{placeholder.strip('<>')}"
        self.fields[name] = forms.CharField(label=placeholder, required=False)
        return name


def edited_change(proposal: Proposal, posted: QueryDict) -> Json | None:
    """The change in a posted proposal form; without that form, the proposal's own."""
    return ChangeForm(proposal, posted).edited()


def _state(proposal: Proposal) -> str:
    return hashlib.sha256(to_json([proposal.kind, proposal.target_version, proposal.suggested])).hexdigest()


def _blank(proposal: Proposal) -> Json:
    """Where a proposal with figures only lets a person write the change."""
    if proposal.kind == SkillRewrite.kind and (skill := target_of(proposal)):
        return {"skill_md": skill.content["skill_md"]}
    name = {AgentChange.kind: "instructions_addition", PromptChange.kind: "template_addition"}
    return {name[proposal.kind]: ""} if proposal.kind in name else {}


def _put(document: Any, path: Path, value: Any) -> None:
    for part in path[:-1]:
        document = document[part]
    document[path[-1]] = value


def _filled(value: Any, values: dict[str, str]) -> Any:
    """In one pass, so that a value that looks like a placeholder is not replaced in its turn."""
    if isinstance(value, dict):
        return {_filled(key, values): _filled(item, values) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    return PLACEHOLDER.sub(lambda m: values.get(m[0], m[0]), value) if isinstance(value, str) else value
