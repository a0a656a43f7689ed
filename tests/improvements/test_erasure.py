import asyncio
import json
from datetime import timedelta

import pytest
from django.utils import timezone

from improvements.analyses.models import AnalysisTrace
from tenants.signals import ticked
from tests.support.clients import at_once
from tests.support.dump import database_dump
from tests.support.traffic import assistant, line, load, tool_use, user

PERSON, TEXT = "person-canary", "Refund the yellow canary"
RULE = json.dumps({"explanation": "It guesses the amount.", "rule": "Look up the total before you refund."})


def refund(id, text, result, **fields):
    return line(id, user(text), *tool_use("refund", result), assistant("Noted"), **fields)


@pytest.fixture(autouse=True)
def traffic(api, analyses):
    analyses.only("failing_tool")
    load(api, *(refund(n, "Refund it", "Error: over the total" if n < 3 else "Done") for n in range(20)))
    load(api, refund("theirs", TEXT, "Error: over the total", subject_id=PERSON))


def evidence(api, analyses):
    (proposal,) = analyses.proposals()
    return api.get(f"/improvements/proposals/{proposal['id']}")["evidence"]


def leaks(database):
    return [row[:300] for row in database_dump(database).splitlines() if "canary" in row]


def test_a_proposal_stays_while_the_persons_evidence_and_analysis_traces_go(api, analyses, database):
    analyses.model(lambda _: RULE)
    analysis = analyses.run()
    traces = f"/improvements/analyses/{analysis['id']}/traces"
    assert TEXT in json.dumps(api.list(traces))
    assert len(evidence(api, analyses)) == 4
    api.delete(f"/subjects/{PERSON}")
    assert (len(evidence(api, analyses)), api.list(traces), leaks(database)) == (3, [], [])


def test_a_person_who_is_erased_while_the_model_reads_does_not_come_back(api, analyses, database):
    async def answer(_):
        await asyncio.to_thread(at_once, 1, lambda _: api.delete(f"/subjects/{PERSON}"))
        return RULE

    analyses.model(answer)
    assert analyses.run()["status"] == "completed"
    assert (len(evidence(api, analyses)), leaks(database)) == (3, [])


def test_analysis_traces_go_after_the_term(api, analyses):
    api.patch("/organisation", {"retention_days": 30})
    analyses.model(lambda _: RULE)
    analyses.run()
    for days, left in ((29, 1), (31, 0)):
        AnalysisTrace.objects.update(created_at=timezone.now() - timedelta(days=days))
        ticked.send(None)
        assert AnalysisTrace.objects.count() == left


def test_what_was_analysed_before_it_named_its_person_goes_with_them(api, analyses, database):
    api.delete(f"/subjects/{PERSON}")
    load(api, refund("later", TEXT, "Error: over the total"))
    analyses.model(lambda _: RULE)
    analyses.run()
    load(api, refund("later", TEXT, "Error: over the total", subject_id=PERSON))
    api.delete(f"/subjects/{PERSON}")
    assert (len(evidence(api, analyses)), leaks(database)) == (3, [])
