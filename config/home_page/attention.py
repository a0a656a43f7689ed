"""What needs a person's attention. Each source yields concerns; the page lists them in this order."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count, Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluations.runs.models import UNFINISHED, Run
from evaluations.suites.models import Suite
from runtime.agents.models import Agent
from runtime.prompts.models import Prompt
from runtime.skills.models import Skill
from runtime.versions.models import DRAFT
from tenants.actors import Actor
from tenants.console.formats import money, percent
from tenants.console.links import org_url
from tenants.events.models import Webhook
from tenants.keys.models import Key
from tenants.operators.roles import Role
from tenants.usage.summary import month_totals
from tenants.work import unheld

SHOWN = 8
PATIENCE = timedelta(seconds=30)
EXPIRY_NOTICE = timedelta(days=7)


@dataclass(frozen=True)
class Concern:
    tone: str
    label: str
    subject: str
    detail: str
    url: str
    since: datetime | None = None


def latest_runs(actor: Actor) -> QuerySet[Run]:
    """The last verdict for each suite and agent, newest first."""
    judged = (
        Run.visible_to(actor)
        .filter(purpose="regular", suite__isnull=False)
        .exclude(status__in=(*UNFINISHED, "cancelled"))
    )
    last = judged.values("suite", "agent").annotate(last=Max("id")).values("last")
    return (
        Run.objects.filter(id__in=last, agent__deleted_at=None)
        .select_related("suite", "agent")
        .order_by("-id")
    )


def _runs_without_a_worker(actor: Actor) -> Iterator[Concern]:
    unfinished, long_ago = Run.objects.filter(status__in=UNFINISHED), timezone.now() - PATIENCE
    ours = unheld(unfinished.filter(organisation=actor.organisation, created_at__lt=long_ago))
    if waiting := ours.count():
        busy = unfinished.filter(lease_until__gte=timezone.now()).exists()
        subject = ngettext("%d run is waiting", "%d runs are waiting", waiting) % waiting
        detail = (
            _("The workers are busy with other runs.")
            if busy
            else _("No worker is at work. Is trialcore worker running?")
        )
        yield Concern("warn" if busy else "bad", _("Queued"), subject, detail, org_url(actor, "runs"))


def _bad_runs(actor: Actor) -> Iterator[Concern]:
    for run in (
        latest_runs(actor).filter(status__in=("failed", "errored"))[:SHOWN]
        if actor.has("evaluations")
        else ()
    ):
        subject, url = f"{run.suite} · {run.agent}", org_url(actor, "run", run.id)
        if run.status == "errored":
            yield Concern("errored", _("Errored"), subject, run.reason or "", url, run.finished_at)
        else:
            detail = _("%(failed)d of %(total)d steps failed.") % {
                "failed": run.failed_steps,
                "total": run.total_steps,
            }
            yield Concern("bad", _("Failed"), subject, detail, url, run.finished_at)


def _caps(actor: Actor) -> Iterator[Concern]:
    keys = Key.visible_to(actor).filter(monthly_cost_cap_eur__isnull=False, disabled=False)
    near = [total for total in month_totals([*actor.organisation.lineage, *keys]) if total.tone]
    for total in near[:SHOWN]:
        figures = {"share": percent(total.share), "cap": money(total.scope.monthly_cost_cap_eur)}
        # What an organisation above spends is not for those below it to know.
        above = total.scope in actor.organisation.lineage[1:]
        detail = (
            _("Its monthly cap also holds here.")
            if above
            else _("%(share)s of %(cap)s is used this month.") % figures
        )
        label = _("Cap reached") if total.tone == "bad" else _("Near its cap")
        yield Concern(total.tone, label, total.scope.name, detail, org_url(actor, "usage"))


def _failing_webhooks(actor: Actor) -> Iterator[Concern]:
    failing = Webhook.visible_to(actor).filter(failing_since__isnull=False, disabled=False)
    for webhook in failing if actor.holds(Role.ADMINISTRATOR) else ():
        url = org_url(actor, "webhook", webhook.id)
        yield Concern("bad", _("Webhook"), webhook.url, webhook.last_error or "", url, webhook.failing_since)


def _expiring_keys(actor: Actor) -> Iterator[Concern]:
    soon = Key.visible_to(actor).filter(
        disabled=False, expires_at__range=(timezone.now(), timezone.now() + EXPIRY_NOTICE)
    )
    for key in soon[:SHOWN] if actor.holds(Role.ADMINISTRATOR) else ():
        yield Concern(
            "warn",
            _("Key"),
            key.name,
            _("It expires within a week."),
            org_url(actor, "key", key.id),
            key.expires_at,
        )


def _drafts(actor: Actor) -> Iterator[Concern]:
    kinds: dict[Any, str] = {Suite: _("Suite"), Agent: _("Agent"), Prompt: _("Prompt"), Skill: _("Skill")}
    for kind, name in kinds.items():
        drafted = kind.visible_to(actor).filter(versions__status=DRAFT)
        rows = drafted.annotate(drafts=Count("versions"), edited=Max("versions__updated_at")).order_by(
            "-edited"
        )
        for row in rows[:SHOWN] if actor.has(kind.capability) else ():
            text = ngettext(
                "%(kind)s with %(count)d draft to publish.",
                "%(kind)s with %(count)d drafts to publish.",
                row.drafts,
            )
            url = org_url(actor, f"{kind._meta.model_name}-versions", row.id)
            yield Concern(
                "warn", _("Draft"), row.name, text % {"kind": name, "count": row.drafts}, url, row.edited
            )


SOURCES: list[Callable[[Actor], Iterator[Concern]]] = [
    _runs_without_a_worker,
    _bad_runs,
    _caps,
    _failing_webhooks,
    _expiring_keys,
    _drafts,
]


def concerns(actor: Actor) -> list[Concern]:
    return [concern for source in SOURCES for concern in source(actor)]
