"""What a proof lets an analysis publish by itself."""

import pytest
from django.db import connection

from improvements.analyses.runner import analyses_work
from improvements.proposals.automatic import auto_apply
from tenants.actors import Actor
from tests.support.clients import at_once
from tests.support.model_server import echo, raw
from tests.support.pages import send
from tests.support.planting import ADDITION, apply, path
from tests.support.running import contains, scenario, step, work
from tests.support.trying import HARM


@pytest.fixture
def automatic(analyses):
    analyses.configure(prove_automatically=True, apply_level={"agent_version": "publish"})


def version(api, desk):
    return api.get(f"/agents/{desk.agent['id']}")["version"]


def test_a_harmful_proposal_shows_its_regressed_steps_and_is_not_published(api, desk, lab, suite, automatic):
    proposal = desk.propose(HARM)
    second = suite["scenarios"][1]
    where = {"scenario_id": second["id"], "step_id": second["steps"][0]["id"]}
    assert proposal["proof"]["regressed"] == [where | {"title": "Question 2", "step": 1}]
    assert (proposal["status"], proposal["auto_apply_refused"]) == ("open", "harmful")
    assert lab.prove(proposal, change=ADDITION)["regressed"] == []
    lab.analyses.configure(prove_automatically=False)
    assert desk.analyse()["auto_apply_refused"] == 1 and version(api, desk) == 1


def test_a_cleared_proposal_is_published_as_soon_as_its_proof_ends(api, desk, suite, automatic):
    proposal = desk.propose()
    assert desk.analysis["checks"]["failing_tool"]["queued"] == 1
    assert (proposal["status"], proposal["decided_by"], version(api, desk)) == ("applied", "auto", 2)
    assert proposal["proof"]["cleared"]


@pytest.mark.parametrize("where", ["one", "list", "panel"])
def test_a_proof_that_ends_during_a_read_never_shows_without_what_it_published(
    api, admin, analyses, desk, suite, automatic, where
):
    desk.plant()
    api.post("/improvements/analyses", expect=202)
    analyses_work()
    [proposal] = analyses.proposals()

    def end_it_first(execute, sql, *rest):
        if 'FROM "improvements_trial"' in sql:
            at_once(1, lambda _: work())
        return execute(sql, *rest)

    with connection.execute_wrapper(end_it_first):
        if where == "panel":
            assert "steps played" in send(admin, f"proposals/{proposal['id']}/proof", 200).text
        else:
            seen = api.get(path(proposal)) if where == "one" else analyses.proposals()[0]
            assert (seen["status"], seen["proof"]["finished_at"]) == ("open", None)
    assert desk.statuses() == ["applied"]


def test_proving_automatically_proves_once_and_applies_nothing_by_itself(api, analyses, desk, suite):
    analyses.configure(prove_automatically=True)
    assert desk.propose()["proof"]["cleared"]
    assert "queued" not in desk.analyse() and desk.statuses() == ["open"]


def test_a_missing_proof_clears_nothing(api, desk, lab, suite, automatic):
    lab.name_key(monthly_cost_cap_eur=0.000001)
    proposal = desk.propose()
    assert desk.analysis["checks"]["failing_tool"]["budget_exhausted"] == 1
    assert (proposal["proof"], proposal["auto_apply_refused"], version(api, desk)) == (None, "not_proved", 1)


def test_a_proof_that_errored_clears_nothing_and_is_tried_again(api, desk, server, suite, automatic):
    server.script(desk.agent["model"], lambda _: raw(401, {"error": {"message": "Who are you?"}}))
    proposal = desk.propose()
    assert (proposal["proof"]["status"], proposal["proof"]["verdict"]) == ("failed", None)
    assert (proposal["auto_apply_refused"], version(api, desk)) == ("not_proved", 1)
    server.script(desk.agent["model"], echo)
    desk.analyse()
    assert version(api, desk) == 2


def test_a_proof_that_is_out_of_date_clears_nothing(api, desk, lab, proposal):
    assert lab.prove(proposal)["cleared"]
    api.patch(f"/agents/{desk.agent['id']}", {"purpose": "Support"})
    assert (lab.proof(proposal)["out_of_date"], lab.proof(proposal)["cleared"]) == (True, False)
    lab.analyses.configure(
        prove_automatically=True, apply_level={"agent_version": "publish"}, trial_key_id=None
    )
    assert desk.analyse()["auto_apply_refused"] == 1 and version(api, desk) == 2
    assert apply(api, proposal)["proof"]["out_of_date"]


@pytest.mark.parametrize("checks", [[], [contains("Hi") | {"required": False}]])
def test_a_suite_that_any_answer_passes_proves_nothing(api, desk, lab, suites, automatic, checks):
    suites.make(desk.agent, *(scenario(step(f"Hi {n}", *checks)) for n in range(5)))
    proposal = desk.propose(HARM)
    assert (proposal["auto_apply_refused"], version(api, desk)) == ("not_proved", 1)
    assert lab.start(proposal, expect=409)["code"] == "no_suite"


def test_a_suite_that_both_versions_fail_proves_nothing(api, desk, server, suite, automatic):
    server.script(desk.agent["model"], lambda _: "No.")
    proposal = desk.propose(HARM)
    assert (proposal["proof"]["status"], proposal["auto_apply_refused"]) == ("failed", "not_proved")


def test_of_two_cleared_proposals_for_one_agent_that_end_at_once_only_one_is_published(api, desk, lab, suite):
    proposals = [desk.propose({"instructions_addition": text}, key=text) for text in ("One.", "Two.")]
    assert all(lab.prove(each)["cleared"] for each in proposals)
    lab.analyses.configure(prove_automatically=True, apply_level={"agent_version": "publish"})
    applied = at_once(2, lambda n: auto_apply(Actor(api.organisation), proposals[n]["id"]))
    assert (sorted(applied), version(api, desk)) == ([False, True], 2)


def test_a_harmful_change_stays_harmful_when_its_finding_goes_and_comes_back(api, desk, lab, suite):
    assert lab.prove(desk.propose(HARM))["regressed"]
    desk.clear()
    desk.analyse()
    lab.analyses.configure(apply_level={"agent_version": "publish"})
    assert (desk.propose(HARM)["auto_apply_refused"], version(api, desk)) == ("harmful", 1)
