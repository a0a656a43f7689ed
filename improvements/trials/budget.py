"""The trial key, and what its cap leaves for trials."""

from decimal import Decimal

from django.utils.translation import gettext as _

from evaluations.runs.models import Run
from evaluations.suites.models import Suite
from improvements.trials.models import RUNS, Trial
from runtime.agents.models import Agent
from tenants.actors import Actor, key_actor
from tenants.console.formats import money
from tenants.errors import Conflict
from tenants.organisations.models import Organisation
from tenants.usage.ledger import budget_left


class NoTrial(Conflict):
    """Its `code` is also the name under which an analysis counts it."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


def trial_runner(organisation: Organisation, key_id: str | None) -> Actor:
    if key_id is None:
        raise NoTrial("no_trial_key", _("The settings name no trial key, and trials run as no other."))
    runner = key_actor(id=key_id, organisation_id=organisation.id)
    if runner is None or runner.key is None:
        raise NoTrial("trial_key_gone", _("The trial key is deleted, disabled or expired."))
    if runner.key.monthly_cost_cap_eur is None:
        raise NoTrial("trial_key_uncapped", _("The trial key has no monthly cap, so trials have no budget."))
    if not runner.has("threads"):
        raise NoTrial("trial_not_permitted", _("The trial key lacks the capability threads."))
    return runner


def budget_free(runner: Actor) -> Decimal:
    """Running trials keep what they are still expected to spend, so that a new one starves none."""
    running = Trial.objects.filter(organisation=runner.organisation, status="running").select_related(*RUNS)
    expected = (trial.estimate_eur - sum(run.cost_eur or 0 for run in trial.runs) for trial in running)
    return max((budget_left(runner) or Decimal(0)) - sum(max(each, 0) for each in expected), Decimal(0))


def need_budget(runner: Actor, estimate: Decimal) -> None:
    if estimate > (free := budget_free(runner)):
        message = _("This trial would cost about %(cost)s, and the trial key has %(left)s left this month.")
        raise NoTrial("budget_exhausted", message % {"cost": money(estimate), "left": money(free)})


def step_cost(suite: Suite, agent: Agent) -> Decimal | None:
    """What a step cost, judging included, in the agent's last run of the suite that was played whole."""
    whole = {"status__in": ("passed", "warnings", "failed"), "errored_steps": 0, "regrade_of": None}
    runs = Run.objects.filter(suite=suite, agent=agent, hidden=False, cost_eur__isnull=False, **whole)
    last = runs.order_by("id").last()
    return last.cost_eur / last.total_steps if last else None
