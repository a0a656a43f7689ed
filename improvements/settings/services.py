from datetime import UTC, datetime, time, timedelta

from django.conf import settings as deployment
from django.db import transaction
from django.utils import timezone

from improvements.access import need_improvements
from improvements.analyses.models import Analysis
from improvements.proposals.models import Proposal
from improvements.settings.models import ImprovementSettings
from improvements.settings.schemas import Settings
from runtime.turns.work import total
from tenants.actors import Actor
from tenants.audit.services import audit
from tenants.clock import next_moment
from tenants.keys.models import Key
from tenants.organisations.models import Organisation
from tenants.schemas import Json
from tenants.usage.ledger import month_start


def settings_of(organisation: Organisation) -> Settings:
    return Settings.model_validate(_row(organisation).chosen)


def settings_shown(actor: Actor) -> Json:
    need_improvements(actor)
    organisation = actor.organisation
    read_only = {"next_run_at": _row(organisation).next_run_at, "last_month": _last_month(organisation)}
    return settings_of(organisation).model_dump() | read_only | {"id": organisation.id}


@transaction.atomic
def settings_update(actor: Actor, patch: Settings) -> None:
    """A deep partial update: only what `patch` was given changes."""
    need_improvements(actor)
    actor.need_management()
    if patch.trial_key_id:
        Key.find(actor, patch.trial_key_id, field="trial_key_id")
    row, _ = ImprovementSettings.objects.select_for_update().get_or_create(organisation=actor.organisation)
    given = patch.model_dump(mode="json", exclude_unset=True)
    row.chosen = _overlaid(row.chosen, given)
    if given.keys() & {"enabled", "cron", "timezone"}:
        row.next_run_at = next_run(Settings.model_validate(row.chosen))
    row.save()
    audit(actor, "improvements.settings.updated", actor.organisation.id, fields=sorted(given))


def why_off(actor: Actor) -> str | None:
    """Why nothing may be read or applied on the organisation's behalf just now."""
    if not deployment.IMPROVEMENTS_ENABLED or not actor.has("improvements"):
        return "Improvements are no longer available to this organisation."
    return None if settings_of(actor.organisation).enabled else "Analyses were turned off."


def next_run(settings: Settings) -> datetime | None:
    return next_moment(settings.cron, settings.timezone, timezone.now()) if settings.enabled else None


def analysis_model(organisation: Organisation) -> tuple[str | None, str | None]:
    """The model's name, and who chose it. It is never the assist model."""
    if organisation.analysis_model:
        return organisation.analysis_model, "organisation"
    return (deployment.ANALYSIS_MODEL, "deployment") if deployment.ANALYSIS_MODEL else (None, None)


def _row(organisation: Organisation) -> ImprovementSettings:
    return ImprovementSettings.objects.filter(organisation=organisation).first() or ImprovementSettings()


def _overlaid(under: Json, over: Json) -> Json:
    nested = {
        name: _overlaid(under.get(name, {}), value) for name, value in over.items() if isinstance(value, dict)
    }
    return under | over | nested


def _last_month(organisation: Organisation) -> Json:
    end = datetime.combine(month_start(), time(), UTC)
    within = {"created_at__gte": (end - timedelta(days=1)).replace(day=1), "created_at__lt": end}
    analyses = Analysis.objects.filter(organisation=organisation, started_at__isnull=False, **within)
    spent = list(analyses.values_list("model_calls", "cost_eur"))
    return {
        "analyses": len(spent),
        "proposals": Proposal.objects.filter(organisation=organisation, **within).count(),
        "model_calls": sum(calls for calls, _ in spent),
        "cost_eur": total([0, *(cost for _, cost in spent)]),
    }
