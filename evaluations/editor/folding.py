"""A browser takes seconds over thousands of inputs, so a long scenario shows one step's checks at a time."""

from collections.abc import Iterable

from evaluations.editor.forms import ScenarioForm

MAX_UNFOLDED_CHECKS = 48


def step_opened(form: ScenarioForm, paths: Iterable[str], before: str) -> str | None:
    """The id of the step that the first of `paths` lies in, else the one from `before`, else the first.

    None when the scenario is short enough to show whole.
    """
    if sum(len(step.checks) for step in form.steps) <= MAX_UNFOLDED_CHECKS:
        return None
    places = {f"steps.{index}": step.id for index, step in enumerate(form.steps)}
    named = (places.get(".".join(path.split(".")[:2])) for path in paths)
    return next(filter(None, named), before if before in places.values() else form.steps[0].id)
