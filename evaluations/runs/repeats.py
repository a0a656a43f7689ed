"""What playing each scenario several times says about how steady an agent is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import comb
from statistics import fmean
from typing import Any

from evaluations.runs.scoring import is_undecided
from tenants.schemas import Json

Result = Mapping[str, Any]


def summarise(results: Iterable[Result], repeats: int) -> Json:
    """Pass rates, flaky steps and pass^k. An errored step is no pass, but makes no step flaky."""
    steps: dict[tuple[str, str], list[str]] = defaultdict(list)
    plays: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        unknown = result["status"] == "failed" and is_undecided(result.get("checks", []))
        steps[result["scenario_id"], result["step_id"]].append("errored" if unknown else result["status"])
        plays[result["scenario_id"]][result["repeat"]].append(result["status"] == "passed")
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
        "pass_k": _pass_k([_whole_plays(list(each.values())) for each in plays.values()], repeats),
    }


def _whole_plays(plays: list[list[bool]]) -> list[bool]:
    """Whether each play passed. One that is behind the others has not ended, and is left out."""
    length = max(map(len, plays))
    return [all(play) for play in plays if len(play) == length]


def _pass_k(scenarios: list[list[bool]], repeats: int) -> dict[str, float]:
    """The chance that k plays of a scenario all pass, for each k that every scenario has reached."""
    reached = min(repeats, min(map(len, scenarios), default=0))
    return {
        str(k): fmean(comb(sum(plays), k) / comb(len(plays), k) for plays in scenarios)
        for k in range(1, reached + 1)
    }
