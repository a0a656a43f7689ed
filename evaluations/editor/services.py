"""What the editor does to a suite's draft, and how it keeps what is not in one yet."""

from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from evaluations.editor.arranging import moved
from evaluations.editor.forms import ScenarioForm, StepForm
from evaluations.editor.models import WorkingCopy
from evaluations.editor.reading import scenario_read
from evaluations.suites.content import scenario_prepare
from evaluations.suites.models import NEEDS, Suite
from evaluations.suites.services import scenario_index
from runtime.tools.models import secret_variables
from runtime.versions.drafts import draft_write
from runtime.versions.merge import Side, merge
from runtime.versions.models import Version
from tenants.actors import Actor
from tenants.errors import Conflict
from tenants.ids import new_id
from tenants.operators.roles import Role
from tenants.schemas import Json


class Overlap(Conflict):
    """The merged scenario with either side's choices; a side that removed it is empty."""

    def __init__(self, theirs: list[Json], ours: list[Json]) -> None:
        super().__init__(_("Someone else changed the same parts of this scenario."))
        self.theirs, self.ours = theirs, ours


@dataclass
class Editing:
    """One person at work on one scenario. `draft` is the number of the draft, once there is one."""

    actor: Actor
    suite: Suite
    draft: int | None
    form: ScenarioForm
    base: Json | None

    def __post_init__(self) -> None:
        self.actor.need(*NEEDS, role=Role.EDITOR, on=self.suite)

    @property
    def is_changed(self) -> bool:
        if self.base:
            return self.form != ScenarioForm.of(self.base)
        return self.form != _blank(self.form.id, self.form.steps[:1])

    def keep(self) -> None:
        if not self.is_changed:
            return self.forget()
        typed = {"title": self.form.title[:200], "form": self.form.model_dump(), "base": self.base}
        copy = WorkingCopy(suite=self.suite, operator=self.actor.user, scenario_id=self.form.id, **typed)
        once = ["suite", "operator", "scenario_id"]
        WorkingCopy.objects.bulk_create(
            [copy], update_conflicts=True, unique_fields=once, update_fields=typed
        )
        return None

    def forget(self) -> None:
        working_copies(self.actor, self.suite).filter(scenario_id=self.form.id).delete()

    def save(self, prefer: Side | None = None) -> Version:
        """Merge the form into the draft. Raises `Overlap` where another editor changed the same part."""
        mine = scenario_prepare(scenario_read(self.form), secret_variables(self.actor.organisation))
        version = self._write(lambda scenarios: _merged_in(scenarios, self.base, mine, prefer))
        self.forget()
        return version

    def remove(self) -> Version:
        """A draft has no history, so what someone else saved meanwhile must be seen before it goes."""

        def without(scenarios: list[Json]) -> list[Json]:
            if any(each["id"] == self.form.id and each != self.base for each in scenarios):
                raise Conflict(
                    _("Someone else changed this scenario. Drop your unsaved changes to see theirs first.")
                )
            return [each for each in scenarios if each["id"] != self.form.id]

        version = self._write(without)
        self.forget()
        return version

    def duplicate(self) -> str:
        """Put a copy after it, and return the copy's id."""
        copy_id = new_id("evs")

        def insert(scenarios: list[Json]) -> list[Json]:
            index = self._index(scenarios)
            title = _("%(title)s (copy)") % {"title": scenarios[index]["title"][:180]}
            steps = [step | {"id": None} for step in scenarios[index]["steps"]]
            scenarios.insert(index + 1, scenarios[index] | {"id": copy_id, "title": title, "steps": steps})
            return scenarios

        self._write(insert)
        return copy_id

    def move(self, verb: str) -> Version:
        def reorder(scenarios: list[Json]) -> list[Json]:
            moved(scenarios, self._index(scenarios), verb)
            return scenarios

        return self._write(reorder)

    def _index(self, scenarios: list[Json]) -> int:
        return scenario_index({"scenarios": scenarios}, self.form.id)

    def _write(self, edit: Callable[[list[Json]], list[Json]]) -> Version:
        version = draft_write(
            self.actor, self.suite, self.draft, lambda was: was | {"scenarios": edit([*was["scenarios"]])}
        )
        self.draft = draft_number(version)
        return version


def editing_open(actor: Actor, suite: Suite, version: Version, scenario_id: str) -> Editing:
    """Where the person left off; else the scenario in this version; else a new one."""
    if copy := working_copies(actor, suite).filter(scenario_id=scenario_id).first():
        return Editing(actor, suite, draft_number(version), ScenarioForm.model_validate(copy.form), copy.base)
    base = next((each for each in version.content["scenarios"] if each["id"] == scenario_id), None)
    return Editing(
        actor, suite, draft_number(version), ScenarioForm.of(base) if base else _blank(scenario_id, []), base
    )


def working_copies(actor: Actor, suite: Suite) -> QuerySet[WorkingCopy]:
    return suite.working_copies.filter(operator=actor.user).order_by("id")


def draft_number(version: Version) -> int | None:
    return version.number if version.is_draft else None


def _blank(scenario_id: str, like: list[StepForm]) -> ScenarioForm:
    return ScenarioForm(id=scenario_id, steps=[StepForm(id=step.id) for step in like] or [StepForm()])


def _merged_in(scenarios: list[Json], base: Json | None, mine: Json, prefer: Side | None) -> list[Json]:
    index = next((n for n, each in enumerate(scenarios) if each["id"] == mine["id"]), len(scenarios))
    sides = [{"scenarios": side} for side in ([base] if base else [], [mine], scenarios[index : index + 1])]
    merged = merge(sides[0], sides[1], sides[2], prefer)
    if merged.conflicts:
        theirs = merge(sides[0], sides[1], sides[2], "theirs")
        raise Overlap(theirs.content["scenarios"], merged.content["scenarios"])
    scenarios[index : index + 1] = merged.content["scenarios"]
    return scenarios
