from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from evaluations.suites.measuring import suites_measuring
from improvements.analyses.window import Window
from improvements.detectors.base import Detector, Draft, Finding
from improvements.drafting.scenarios import LEAST_KEPT, scenarios_ask, suite_draft
from improvements.drafting.wording import counted, listed, percent, share
from improvements.grouping import group
from improvements.sampling.samples import OPENING_MESSAGES, Passage, openings, said_in
from improvements.sampling.topics import shared_words
from improvements.trials.planning import FULL_SUITE
from runtime.agents.models import Agent
from tenants.schemas import Json

LEAST_READ = 5
# A topic is frequent from this many conversations of the sample, and this share of it.
FREQUENT_COUNT, FREQUENT_SHARE = 4, 0.05
MAX_TOPICS, SHOWN_A_TOPIC, MAX_TITLES = 8, 2, 100

TASK = """\
`topics` are what people most often come to this agent for, the commonest first, each with real \
conversations. Write `wanted` scenarios that together cover them: the ordinary case of each topic first, \
then the awkward ones. Leave out a topic that is only a greeting, or that one of the `existing` scenarios \
already tests."""

Topic = list[Passage]


class EvaluationDrafts(Detector):
    label = _("Missing scenarios")
    explanation = _(
        "An agent without an evaluation of five scenarios, or with frequent topics that it lacks."
    )
    needs_tracing = needs_model = True

    enabled: bool = False
    threshold: None = None

    def detect(self, window: Window) -> Iterator[Finding]:
        for agent in filter(window.turn_count, window.agents):
            if (
                window.turn_count(agent) < window.settings.min_turns
                or window.use(agent).conversations < LEAST_READ
            ):
                window.count("too_few_read")
                window.unsure(agent)
                continue
            suites = list(suites_measuring(window.actor, [agent.id]))
            sample = openings(window.threads(agent))
            existing = [scenario for suite in suites for scenario in suite.content["scenarios"]]
            topics = _untested(sample, existing)
            if not suites or len(suites[0].content["scenarios"]) < FULL_SUITE:
                yield _no_suite(window, agent, topics[:MAX_TOPICS] or [sample], existing)
            elif frequent := [
                t for t in topics if len(t) >= max(FREQUENT_COUNT, FREQUENT_SHARE * len(sample))
            ]:
                yield _gaps(window, agent, frequent[:MAX_TOPICS], existing, sample)


def _untested(sample: list[Passage], scenarios: list[Json]) -> list[Topic]:
    """The topics of the sample among whose conversations no scenario would fall."""
    texts = [passage.text for passage in sample] + [_opening(scenario) for scenario in scenarios]
    return [[sample[index] for index in members] for members in group(texts) if max(members) < len(sample)]


def _opening(scenario: Json) -> str:
    said = [step["input"] for step in scenario["steps"][:OPENING_MESSAGES]]
    return " ".join([scenario["title"], *said, (scenario["simulation"] or {}).get("goal", "")])


def _no_suite(window: Window, agent: Agent, topics: list[Topic], existing: list[Json]) -> Finding:
    turns = window.turn_count(agent)
    return Finding(
        agent,
        "suite",
        {"turns": turns, "scenarios": len(existing)},
        title=f"{agent.name} has {'too small an evaluation' if existing else 'no evaluation'}",
        summary=(
            f"It took {counted(turns, 'turn')}, and no evaluation of at least {FULL_SUITE} scenarios "
            "would show whether a change makes it worse. These scenarios follow what people ask it most."
        ),
        impact=turns * FREQUENT_SHARE,  # Nothing has gone wrong yet, so real faults come first.
        evidence=lambda: [topic[0].turn for topic in topics],
        drafts=lambda: _drafts(window, agent, topics, existing, MAX_TOPICS),
    )


def _gaps(window: Window, agent: Agent, topics: list[Topic], existing: list[Json], sample: Topic) -> Finding:
    read = len(sample)
    part, total = share(sum(map(len, topics)), read), window.use(agent).conversations
    names = [name for topic in topics if (name := _name(window, agent, topic, sample))]
    return Finding(
        agent,
        "topics",
        {"share": part, "turns": total, "sampled": read, "scenarios": len(existing), "words": names},
        title=f"{agent.name}'s evaluation lacks {counted(len(topics), 'frequent topic')}",
        summary=(
            f"No scenario is like {percent(part)} of a sample of {counted(read, 'conversation')}, so a "
            "change could break those unnoticed."
            + (f" They mention {listed([f'“{name}”' for name in names])}." if names else "")
        ),
        impact=total * part * FREQUENT_SHARE,
        evidence=lambda: [passage.turn for topic in topics for passage in topic],
        drafts=lambda: _drafts(window, agent, topics, existing, max(len(topics), LEAST_KEPT + 1)),
    )


def _name(window: Window, agent: Agent, topic: Topic, sample: Topic) -> str:
    its = {passage.turn.id for passage in topic}
    others = [passage.text for passage in sample if passage.turn.id not in its]
    return ", ".join(shared_words(window, agent, [passage.quote() for passage in topic], 3, others))


def _drafts(
    window: Window, agent: Agent, topics: list[Topic], existing: list[Json], wanted: int
) -> list[Draft]:
    shown = [topic[:SHOWN_A_TOPIC] for topic in topics]
    data = {
        "wanted": wanted,
        "existing": [scenario["title"] for scenario in existing[:MAX_TITLES]],
        "topics": [{"conversations": [passage.in_brief() for passage in topic]} for topic in shown],
    }
    scenarios = scenarios_ask(window, agent, TASK, data, said_in(each for topic in shown for each in topic))
    return [suite_draft(window, agent, scenarios, f"{agent.name}: what people ask")] if scenarios else []
