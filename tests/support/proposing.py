"""A real proposal, for tests that are about something else."""

from datetime import timedelta

from django.utils import timezone

from runtime.agents.models import AgentVersion


def unused_skill_proposal(api, build, analyses):
    document = "---\nname: returns\ndescription: How to take a return\n---\nAsk for the order."
    skill = api.post("/skills", {"name": "returns", "skill_md": document})
    agent = build.agent(skills=[{"id": skill["id"]}])
    analyses.only("unused_skill")
    analyses.configure(min_turns=2)
    build.say(agent, "hello"), build.say(agent, "hello")
    AgentVersion.objects.update(published_at=timezone.now() - timedelta(days=15))
    analyses.run()
    [proposal] = analyses.proposals()
    return proposal
