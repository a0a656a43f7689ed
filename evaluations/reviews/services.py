"""Operators confirm or overrule what a judge said, which shows how far that judge can be trusted."""

from collections import defaultdict

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from evaluations.checks import is_judged
from evaluations.reviews.kappa import agreement
from evaluations.reviews.models import Review
from evaluations.reviews.schemas import AgreementOut, ReviewIn
from evaluations.runs.models import Run, StepResult
from evaluations.runs.scoring import is_overruled
from evaluations.runs.states import PASSES
from evaluations.suites.models import NEEDS, Suite
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Forbidden, Invalid
from tenants.operators.roles import Role
from tenants.schemas import Json


@transaction.atomic
def check_review(actor: Actor, run: Run, data: ReviewIn) -> StepResult:
    """The judge's outcome and the run's own score stay as they were. A later review replaces this one."""
    if actor.user is None:
        raise Forbidden("Only an operator can review a judge, since agreement is measured against people.")
    actor.need(*NEEDS, role=Role.REVIEWER, on=run.suite)
    run = Run.find(actor, run.id, lock=True)
    result = _reviewable(run, data)
    check, passed = result.checks[data.check], result.state in PASSES
    signed = {"created_by": actor.label, "created_at": timezone.now().isoformat()}
    check["review"] = {"outcome": data.outcome, "note": data.note.strip(), **signed}
    result.overruled = any(map(is_overruled, result.checks))
    result.save(update_fields=["checks", "overruled"])
    result.refresh_from_db(fields=["state"])
    gain = (result.state in PASSES) - passed
    run.change(reviewed_gain=(run.reviewed_gain or 0) + gain)
    outcomes = {"by_judge": check["outcome"], "by_operator": data.outcome}
    Review.objects.update_or_create(outcomes, run=run, result_id=result.id, position=data.check)
    audit(actor, "evaluations.check.reviewed", run.id, step_id=data.step_id, check=data.check, **outcomes)
    return result


def is_reviewable(result: StepResult, check: Json) -> bool:
    answered = result.status != "errored" and bool(result.output_text)
    return answered and is_judged(check)


def _reviewable(run: Run, data: ReviewIn) -> StepResult:
    if not run.is_finished or run.expired_at:
        raise Conflict(_("Only a run that has finished, and has not expired, can be reviewed."))
    result = run.results.filter(**data.model_dump(include={"scenario_id", "step_id", "repeat"})).first()
    if result is None:
        raise Invalid("step_id", "The run has no result for this scenario, step and repeat.")
    if data.check >= len(result.checks) or not is_reviewable(result, result.checks[data.check]):
        raise Invalid("check", _("Only a judged check of an answer can be reviewed."))
    if data.outcome != result.checks[data.check]["outcome"] and not data.note.strip():
        raise Invalid("note", _("Say why you overrule the judge."))
    return result


def agreement_list(suite: Suite, among: QuerySet[Run] | None = None) -> list[AgreementOut]:
    """`among` narrows the runs for a key. A judge that errored gave no opinion to agree with."""
    runs = suite.runs.all() if among is None else among.filter(suite=suite)
    reviews = Review.objects.filter(run__in=runs).exclude(by_judge="errored").order_by("run__judge_model")
    counts: dict[str, dict[tuple[bool, bool], int]] = defaultdict(dict)
    grouped = reviews.values_list("run__judge_model", "by_judge", "by_operator").annotate(count=Count("id"))
    for model, judge, operator, count in grouped:
        counts[model][judge == "passed", operator == "passed"] = count
    return [
        AgreementOut(judge_model=model, reviews=sum(pairs.values()), rate=rate, kappa=kappa)
        for model, pairs in counts.items()
        for rate, kappa in [agreement(pairs)]
    ]
