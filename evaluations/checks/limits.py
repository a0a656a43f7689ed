from typing import Literal

from django.utils.translation.trans_null import gettext_noop
from pydantic import Field

from evaluations.checks.base import PASSED, Check, Observed, Verdict, errored, failed
from tenants.schemas import Money


class MaxLatency(Check):
    """The turn took no longer than `max_seconds`."""

    label = gettext_noop("Maximum latency")
    kind: Literal["max_latency"]
    max_seconds: float = Field(gt=0, le=86_400, title=gettext_noop("Seconds"))

    def grade(self, observed: Observed) -> Verdict:
        if observed.latency_ms is None:
            return errored("The turn's latency is unknown")
        seconds = observed.latency_ms / 1000
        if seconds > self.max_seconds:
            return failed(f"The turn took {seconds:g} s, more than {self.max_seconds:g} s")
        return PASSED


class MaxCost(Check):
    """The turn cost no more than `max_eur`."""

    label = gettext_noop("Maximum cost")
    kind: Literal["max_cost"]
    max_eur: Money = Field(title=gettext_noop("Euros"))

    def grade(self, observed: Observed) -> Verdict:
        if observed.cost_eur is None:
            return errored("The turn's cost is unknown: the model has no price, or reported no usage")
        if observed.cost_eur > self.max_eur:
            return failed(f"The turn cost €{observed.cost_eur.normalize():f}, more than €{self.max_eur:f}")
        return PASSED
