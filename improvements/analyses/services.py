from contextlib import suppress

from django.conf import settings as deployment
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from improvements.access import need_improvements
from improvements.analyses.models import Analysis
from improvements.analyses.runner import analyses_work
from improvements.settings.models import ImprovementSettings
from improvements.settings.services import next_run, settings_of
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.errors import Conflict, Refusal
from tenants.operators.roles import Role
from tenants.work import enqueue


@transaction.atomic
def analysis_start(actor: Actor, trigger: str = "manual") -> Analysis:
    need_improvements(actor, Role.EDITOR)
    if not settings_of(actor.organisation).enabled:
        raise Conflict(_("Improvement analyses are off for this organisation; turn them on in its settings."))
    try:
        analysis = Analysis.objects.create(
            organisation=actor.organisation, trigger=trigger, created_by=actor.label
        )
    except IntegrityError:
        raise Conflict(_("An analysis of this organisation is already queued or running.")) from None
    audit(actor, "improvements.analysis.started", analysis.id)
    enqueue(analyses_work)
    return analysis


@transaction.atomic
def analyses_fire() -> None:
    """Moving the clock on and queueing are one transaction, so a moment fires once and none piles up."""
    if not deployment.IMPROVEMENTS_ENABLED:
        return
    due = ImprovementSettings.objects.filter(next_run_at__lte=timezone.now())
    for row in due.select_for_update(skip_locked=True):
        row.next_run_at = next_run(settings_of(row.organisation))
        row.save(update_fields=["next_run_at"])
        with suppress(Refusal):
            analysis_start(Actor(row.organisation), "schedule")
