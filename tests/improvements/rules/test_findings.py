"""The life of a finding: proposed once, refreshed, left alone, or resolved."""

from datetime import timedelta

import pytest
from django.utils import timezone

from improvements.proposals.models import Proposal
from tests.support.planting import ADDITION, CHECK, apply, decide, path


def publish(admin, desk):
    admin.post(f"/agents/{desk.agent['id']}/versions/2/publish")


@pytest.mark.parametrize("status", ["open", "accepted"])
def test_a_later_analysis_refreshes_the_proposal_and_never_duplicates_it(api, desk, status):
    first = desk.propose()
    Proposal.objects.update(status=status)
    desk.plant({"instructions_addition": "Other words."}, share=0.5)
    turn = desk.build.say(desk.agent, "Again")
    desk.analyse()
    now = api.get(path(first))
    assert desk.statuses() == [status]
    assert (now["figures"]["share"], now["change"]) == (0.5, ADDITION)
    assert now["evidence"][0]["response_id"] == turn["id"]


def test_a_proposal_with_figures_only_gets_its_change_when_one_can_be_drafted(api, desk):
    first = desk.propose(None)
    desk.plant()
    desk.analyse()
    assert api.get(path(first))["change"] == ADDITION


def test_a_replacement_is_drafted_again_when_its_target_has_moved_on(api, desk):
    first = desk.propose({"instructions": "One."})
    api.patch(f"/agents/{desk.agent['id']}", {"instructions": "Be warm."})
    desk.plant({"instructions": "Two."})
    desk.analyse()
    assert apply(api, first)["change"] == {"instructions": "Two."}


@pytest.mark.parametrize("status", ["open", "accepted"])
def test_an_analysis_that_no_longer_finds_it_resolves_it_and_it_can_come_back(desk, status):
    desk.propose()
    Proposal.objects.update(status=status)
    desk.plant(share=0.01)
    assert desk.analyse()["resolved"] == 1
    desk.plant()
    desk.analyse()
    assert desk.statuses() == ["resolved", "open"]


def _partial(window):
    window.report.partial = True
    return []


@pytest.mark.parametrize(
    "detect", [_partial, lambda window: 1 / 0, lambda window: window.unsure(window.agents[0]) or []]
)
def test_a_check_that_did_not_read_everything_resolves_nothing(desk, detect):
    desk.propose()
    desk.detect(CHECK, detect)
    desk.analyse()
    assert desk.statuses() == ["open"]


def test_too_few_turns_or_a_check_that_is_off_resolve_nothing(desk):
    desk.propose()
    desk.clear()
    desk.analyses.configure(min_turns=2)
    assert desk.analyse()["outcome"] == "completed"
    desk.analyses.configure(min_turns=1, checks={CHECK: {"enabled": False}})
    assert desk.analyses.run()["checks"] == {}
    assert desk.statuses() == ["open"]


def test_a_dismissed_finding_stays_away_for_the_quiet_days(api, desk):
    decide(api, desk.propose(), "dismissed")
    for days, expected in ((29, ["dismissed"]), (31, ["dismissed", "open"])):
        Proposal.objects.update(decided_at=timezone.now() - timedelta(days=days))
        desk.analyse()
        assert desk.statuses() == expected


def test_a_dismissed_finding_comes_back_when_its_share_has_doubled(api, desk):
    decide(api, desk.propose(share=0.2), "dismissed")
    for share, expected in ((0.3, ["dismissed"]), (0.39, ["dismissed"]), (0.4, ["dismissed", "open"])):
        desk.plant(share=share)
        desk.analyse()
        assert desk.statuses() == expected


def test_it_is_silent_while_the_draft_waits_and_speaks_again_when_that_is_discarded(api, admin, desk):
    apply(api, desk.propose())
    desk.analyse()
    assert desk.statuses() == ["applied"]
    admin.delete(f"/agents/{desk.agent['id']}/versions/2")
    desk.analyse()
    assert desk.statuses() == ["applied", "open"]


def test_after_publishing_only_the_turns_since_then_count(api, admin, desk):
    def share(window):
        return window.turns().filter(input__contains="order").count() / max(window.turns().count(), 1)

    apply(api, first := desk.propose(share=share))
    publish(admin, desk)
    desk.build.say(desk.agent, "Thank you")
    desk.analyse()
    now = api.get(path(first))
    assert (desk.statuses(), now["figures"]["share"], now["since_published"]["share"]) == (["applied"], 1, 0)
    desk.build.say(desk.agent, "My order, again")
    desk.plant({"instructions_addition": "Another rule."}, share=share)
    desk.analyse()
    assert [each["figures"]["share"] for each in desk.analyses.proposals()] == [0.5]


def test_a_published_prompt_counts_only_from_the_moment_that_the_agent_pins_it(api, desk):
    def share(window):
        return window.turns().filter(input__contains="order").count() / max(window.turns().count(), 1)

    def pin():
        api.patch(f"/agents/{desk.agent['id']}", {"prompt": {"id": prompt["id"]}})

    prompt, change, _ = desk.example("prompt_version")
    pin()
    desk.analyses.configure(apply_level={"prompt_version": "publish"})
    first = desk.propose(change, "prompt_version", prompt, share=share)
    desk.build.say(desk.agent, "My order, again")
    desk.plant({"template_addition": "Another rule."}, "prompt_version", prompt, share=share)
    desk.analyse()
    assert (desk.statuses(), api.get(path(first))["since_published"]) == (["applied"], None)
    pin()
    desk.build.say(desk.agent, "Thank you")
    desk.analyse()
    assert api.get(path(first))["since_published"]["share"] == 0


def test_the_other_parts_of_a_finding_outlive_the_decision_on_its_main_one(api, desk):
    suite, change, _ = desk.example("evaluation_scenarios")
    apply(api, desk.propose(more=[("cases", "evaluation_scenarios", suite, change)]))
    desk.analyse()
    assert desk.statuses() == ["applied", "open"]


def test_the_proposals_of_an_agent_that_was_deleted_are_resolved(api, desk):
    desk.propose()
    desk.clear()
    api.delete(f"/agents/{desk.agent['id']}")
    desk.analyse()
    assert desk.statuses() == ["resolved"]
