"""The life of a finding across analyses: proposed once, refreshed, left alone, or resolved."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from improvements.analyses.models import Analysis
from improvements.analyses.window import Window
from improvements.detectors.base import Detector, Finding
from improvements.proposals.applying import target_moved_on
from improvements.proposals.effect import change_waits, in_effect_since
from improvements.proposals.models import LIVE, MAIN, Proposal
from improvements.proposals.writing import proposal_refresh, proposal_write
from tenants.errors import Refusal

Fingerprint = tuple[str | None, str]


@dataclass
class Recorder:
    """`touched` gathers the proposals that this check wrote or refreshed, in that order."""

    analysis: Analysis
    detector: Detector
    window: Window
    touched: list[Proposal] = field(default_factory=list)
    _standing: set[Fingerprint] = field(default_factory=set)

    def run(self) -> None:
        history: dict[Fingerprint, list[Proposal]] = defaultdict(list)
        for proposal in self.window.earlier().select_related("agent").order_by("id"):
            history[proposal.agent_id, proposal.finding_key].append(proposal)
        found = {_fingerprint(finding): finding for finding in self.detector.detect(self.window)}
        for fingerprint in found | history:
            self._record(fingerprint, found.get(fingerprint), history[fingerprint])
        if not self.window.report.partial:
            self._resolve()

    def _record(self, fingerprint: Fingerprint, finding: Finding | None, history: list[Proposal]) -> None:
        latest = {proposal.part: proposal for proposal in sorted(history, key=lambda each: each.is_live)}
        main, live = latest.get(MAIN), [proposal for proposal in latest.values() if proposal.is_live]
        if main and not main.is_live and finding and finding.fires:
            # The other parts of a finding outlive the decision on its main one.
            self._standing.add(fingerprint)
            self._refresh(live, finding)
            live = []
        finding = self._since_applied(finding, history)
        if finding is None or not finding.fires:
            return
        self._standing.add(fingerprint)
        if main and self._is_quiet(main, finding):
            return
        self._refresh(live, finding)
        if not (main and main.is_live) or any(p.suggested is None or target_moved_on(p) for p in live):
            self._propose(finding, latest)

    def _since_applied(self, finding: Finding | None, history: list[Proposal]) -> Finding | None:
        """Once a change is in effect, only the turns since then say whether the problem is still there."""
        applied = next((p for p in reversed(history) if p.status == "applied" and p.part == MAIN), None)
        since = in_effect_since(applied) if applied else None
        if applied is None or since is None or since <= self.window.start:
            return finding
        again = self._measure_again(applied, since)
        if again:
            applied.change(since_published=again.figures)
        return again

    def _measure_again(self, proposal: Proposal, since: datetime) -> Finding | None:
        fingerprint = (proposal.agent_id, proposal.finding_key)
        window = self.window.since(since, proposal.agent)
        again = next(
            (each for each in self.detector.detect(window) if _fingerprint(each) == fingerprint), None
        )
        self.window.report.partial |= window.report.partial
        if not self._was_measured(window, proposal):
            self.window.report.unsure.add(fingerprint)
        window.report = self.window.report
        return again

    def _is_quiet(self, proposal: Proposal, finding: Finding) -> bool:
        if proposal.status == "applied":
            return change_waits(proposal)
        if proposal.status != "dismissed" or proposal.decided_at is None:
            return False
        was, now = proposal.figures.get("share"), finding.figures.get("share")
        doubled = bool(was and now and now >= 2 * was)
        quiet = timedelta(days=self.window.settings.dismiss_quiet_days)
        return not doubled and timezone.now() < proposal.decided_at + quiet

    def _refresh(self, proposals: list[Proposal], finding: Finding) -> None:
        for proposal in proposals:
            if proposal_refresh(self.analysis, proposal, finding):
                self.touched.append(proposal)

    def _propose(self, finding: Finding, latest: dict[str, Proposal]) -> None:
        for draft in finding.drafts():
            earlier = latest.get(draft.part)
            if earlier and self._is_quiet(earlier, finding):
                continue
            try:
                proposal = proposal_write(
                    self.window.actor, self.analysis, self.window.check, finding, draft, earlier
                )
            except Refusal as refusal:
                self.window.report.not_permitted[refusal.code] += 1
                if draft.part == MAIN:
                    return
            else:
                self.touched += [proposal] if proposal and proposal not in self.touched else []

    @transaction.atomic
    def _resolve(self) -> None:
        self.analysis.need_lease()
        for proposal in self.window.earlier().filter(status__in=LIVE).select_for_update():
            gone = (proposal.agent_id, proposal.finding_key) not in self._standing
            if gone and self._was_measured(self.window, proposal):
                proposal.change(status="resolved", updated_at=timezone.now())
                self.window.count("resolved")

    def _was_measured(self, window: Window, proposal: Proposal) -> bool:
        agent, key = proposal.agent, proposal.finding_key
        if window.report.unsure & {(proposal.agent_id, key), (proposal.agent_id, None), (None, None)}:
            return False
        if agent and agent.deleted_at:
            return True
        if agent and agent not in window.agents:
            return False
        return not self.detector.reads_turns or (
            agent in window.busy_agents if agent else bool(window.busy_agents)
        )


def _fingerprint(finding: Finding) -> Fingerprint:
    return finding.agent.id if finding.agent else None, finding.key
