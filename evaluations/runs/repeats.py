"""What playing each scenario several times says about how steady an agent is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import comb
from statistics import fmean
from typing import Any

from evaluations.runs.states import PASSES
from tenants.schemas import Json

Result = Mapping[str, Any]
Play = tuple[int, bool]  # How many steps it has, and whether they all passed.


def summarise(results: Iterable[Result]) -> Json:
    """Pass rates, flaky steps and pass^k. An errored step is no pass, but makes no step flaky."""
    steps: dict[tuple[str, str], list[str]] = defaultdict(list)
    plays: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        passed = result["state"] in PASSES
        steps[result["scenario_id"], result["step_id"]].append("passed" if passed else result["state"])
        plays[result["scenario_id"]][result["repeat"]].append(passed)
    return {
        "steps": [
            {"scenario_id": scenario, "step_id": step, "pass_rate": seen.count("passed") / len(seen)}
            for (scenario, step), seen in steps.items()
        ],
        "flaky": [
            {"scenario_id": scenario, "step_id": step}
            for (scenario, step), seen in steps.items()
            if "passed" in seen and "failed" in seen
        ],
        "pass_k": pass_k([[(len(play), all(play)) for play in each.values()] for each in plays.values()]),
    }


def pass_k(scenarios: Iterable[list[Play]]) -> dict[str, float]:
    """The chance that k plays of a scenario all pass, for each k that every scenario has reached."""
    ended = [_ended(plays) for plays in scenarios]
    return {
        str(k): fmean(comb(sum(plays), k) / comb(len(plays), k) for plays in ended)
        for k in range(1, min(map(len, ended), default=0) + 1)
    }


def _ended(plays: list[Play]) -> list[bool]:
    """Whether each play passed. One that is behind the others has not ended, and is left out."""
    length = max(steps for steps, _ in plays)
    return [passed for steps, passed in plays if steps == length]
