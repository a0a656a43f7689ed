"""What playing each scenario several times says about how steady an agent is."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import comb
from statistics import fmean
from typing import Any

from evaluations.runs.states import PASSES
from tenants.schemas import Json

Result = Mapping[str, Any]


def summarise(results: Iterable[Result], whole: bool) -> Json:
    """Pass rates, flaky steps and pass^k. An errored step is no pass, but makes no step flaky.

    pass^k needs the `whole` run, since a play that was cut short has neither passed nor failed.
    """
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
        "pass_k": pass_k([list(map(all, each.values())) for each in plays.values()]) if whole else {},
    }


def pass_k(scenarios: list[list[bool]]) -> dict[str, float]:
    """The chance that k plays of a scenario all pass, from whether each of its plays did."""
    return {
        str(k): fmean(comb(sum(plays), k) / comb(len(plays), k) for plays in scenarios)
        for k in range(1, min(map(len, scenarios), default=0) + 1)
    }
