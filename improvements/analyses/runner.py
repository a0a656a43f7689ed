"""The django-q2 task that runs analyses, one check after another."""

import logging
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from improvements.analyses.analyst import Analyst
from improvements.analyses.models import UNFINISHED, Analysis
from improvements.analyses.recording import Recorder
from improvements.analyses.window import Window
from improvements.detectors import DETECTORS
from improvements.detectors.base import Detector
from improvements.proposals.automatic import auto_apply
from improvements.settings.schemas import Settings
from improvements.settings.services import analysis_model, settings_of, why_off
from improvements.trials.services import prove_unproved
from runtime.catalogue.calls import Caller
from runtime.catalogue.connections import route_for
from tenants.actors import Actor
from tenants.background import DATABASE_DOWN
from tenants.errors import Refusal
from tenants.events.services import event_emit
from tenants.schemas import Json
from tenants.usage.ledger import budget_left, job_costs
from tenants.usage.meter import Meter
from tenants.usage.models import Reservation, UsageLine
from tenants.work import RELEASED, LeaseLost, claimed_in_turn

logger = logging.getLogger(__name__)


def unfinished() -> QuerySet[Analysis]:
    return Analysis.objects.filter(status__in=UNFINISHED).order_by("id")


def analyses_work() -> None:
    for analysis in claimed_in_turn(unfinished()):
        with suppress(LeaseLost):
            _analyse(analysis) if analysis.status == "queued" else _mark_interrupted(analysis)


def _analyse(analysis: Analysis) -> None:
    actor, settings = Actor(analysis.organisation), settings_of(analysis.organisation)
    if reason := why_off(actor) or _capped(actor):
        _finish(analysis, "cancelled", reason)
        return
    window = _begin(analysis, actor, settings)
    _store(analysis, turns=sum(map(window.turn_count, window.agents)))
    # Each later check is sure of some calls, and one that needs many may have the rest.
    kept_for_each = settings.max_model_calls // (2 * len(analysis.pending) or 1)
    while analysis.pending:
        if reason := why_off(actor):
            _interrupt(analysis, reason)
            return
        name, *later = analysis.pending
        if window.analyst:
            window.analyst.limit = settings.max_model_calls - kept_for_each * len(later)
        outcome = _check(analysis, getattr(settings.checks, name), window.for_check(name))
        _store(analysis, checks=analysis.checks | {name: outcome}, pending=later)
    _finish(analysis, _status(analysis), analysis.reason)


def _capped(actor: Actor) -> str | None:
    left = budget_left(actor)
    return "The organisation has reached its monthly cap." if left is not None and left <= 0 else None


@transaction.atomic
def _begin(analysis: Analysis, actor: Actor, settings: Settings) -> Window:
    now, organisation = timezone.now(), actor.organisation
    start = now - timedelta(
        days=min(settings.window_days, organisation.retention_days or settings.window_days)
    )
    analyst = _analyst(analysis, actor)
    pending = [name for name in DETECTORS if getattr(settings.checks, name).enabled]
    period = {"started_at": now, "period_start": start, "period_end": now}
    _store(
        analysis, status="running", pending=pending, model=analysis.model, reason=analysis.reason, **period
    )
    UsageLine.objects.create(
        organisation=organisation, kind="improvement_analysis", job_id=analysis.id, cost_eur=0
    )
    return Window(actor, settings, start, now, analyst)


def _analyst(analysis: Analysis, actor: Actor) -> Analyst | None:
    name, _ = analysis_model(actor.organisation)
    if name is None:
        return None
    try:
        route = route_for(actor, name)
    except Refusal as refusal:
        analysis.reason = f"It ran without its analysis model. {refusal.detail}"
        return None
    analysis.model = name
    return Analyst(analysis, Caller(Meter(actor, analysis.id)), route)


def _check(analysis: Analysis, detector: Detector, window: Window) -> Json:
    if detector.needs_tracing and not window.tracing:
        return {"outcome": "skipped_no_tracing"}
    recorder = Recorder(analysis, detector, window)
    try:
        if window.analyst or not detector.needs_model:
            recorder.run()
        _prove(recorder)
        applied = _auto_apply(recorder)
    except (LeaseLost, *DATABASE_DOWN):
        raise
    except Exception:
        logger.exception("The check %s of %s failed", window.check, analysis.id)
        return {"outcome": "failed"}
    report = window.report
    refused = {"not_permitted": dict(report.not_permitted)} if report.not_permitted else {}
    counts = +report.counts | Counter(written=len(recorder.touched))
    return {"outcome": "partial" if report.partial else "completed", **counts, **refused, **applied}


def _prove(recorder: Recorder) -> None:
    window = recorder.window
    for proposal in recorder.touched if window.settings.prove_automatically else []:
        with transaction.atomic():
            recorder.analysis.need_lease()
            prove_unproved(window.actor, proposal.id, window.report.counts)


def _auto_apply(recorder: Recorder) -> Json:
    outcomes = []
    for proposal in recorder.touched:
        with transaction.atomic():
            recorder.analysis.need_lease()
            outcomes.append(auto_apply(recorder.window.actor, proposal.id))
    return {"auto_applied": outcomes.count(True), "auto_apply_refused": outcomes.count(False)}


def _status(analysis: Analysis) -> str:
    outcomes = {check["outcome"] for check in analysis.checks.values()}
    if not outcomes & {"partial", "failed", "interrupted"}:
        return "partial" if analysis.reason else "completed"
    return "partial" if outcomes & {"completed", "partial"} else "failed"


def _mark_interrupted(analysis: Analysis) -> None:
    """Its worker died. It is not resumed, since that would spend the organisation's money twice."""
    Reservation.objects.filter(scope_ids__contains=[analysis.id]).delete()
    _interrupt(
        analysis, "Its worker stopped before it had finished." if analysis.pending else analysis.reason
    )


def _interrupt(analysis: Analysis, reason: str | None) -> None:
    analysis.checks |= {name: {"outcome": "interrupted"} for name in analysis.pending}
    _finish(analysis, _status(analysis), reason)


@transaction.atomic
def _store(analysis: Analysis, **fields: object) -> None:
    analysis.need_lease()
    analysis.change(cost_eur=job_costs([analysis.id]).get(analysis.id, Decimal(0)), **fields)


@transaction.atomic
def _finish(analysis: Analysis, status: str, reason: str | None) -> None:
    ended: Json = {"status": status, "reason": reason, "finished_at": timezone.now(), "pending": []}
    _store(analysis, checks=analysis.checks, **ended, **RELEASED)
    event_emit(
        analysis.organisation_id, "improvements.analysis.finished", analysis_id=analysis.id, status=status
    )
