"""Having a model say which passages of a sample show something. Those that are alike are asked about once."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, StringConstraints

from improvements.analyses.analyst import Question, Said
from improvements.analyses.window import Window
from improvements.grouping import group
from improvements.proposals.models import LIVE
from improvements.sampling.samples import Passage
from runtime.agents.models import Agent
from tenants.schemas import Json

ALIKE = 0.8
BATCH = 50
# Batches run from the commonest passages to the rarest, so one that is lost would tilt the share.
LEAST_READ = 0.8

HOW_TO_LABEL = """

Give one entry in `labels` for every one of `items`, with its `number`. Judge each item on its own: what \
one says has no bearing on another. Use the very same words for items of the same kind. When in doubt, \
give null."""


class Label(Said):
    number: int
    label: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] | None


class Labels(Said):
    labels: list[Label] = Field(max_length=2 * BATCH)


@dataclass
class Labelled:
    """`flagged` holds the passages that got a label, out of the `read` that got a verdict."""

    read: int = 0
    flagged: list[tuple[Passage, str]] = field(default_factory=list)

    @property
    def share(self) -> float:
        return len(self.flagged) / self.read


def labelled(
    window: Window, agent: Agent, task: str, context: Json, sample: list[Passage]
) -> Labelled | None:
    """None if too much of the sample went without a verdict."""
    kinds = [[sample[index] for index in members] for members in group([each.text for each in sample], ALIKE)]
    batches = [dict(enumerate(kinds[start : start + BATCH], 1)) for start in range(0, len(kinds), BATCH)]
    questions = [Question(task + HOW_TO_LABEL, context | _items(batch), Labels, agent) for batch in batches]
    if not window.has_calls_to_spare(len(questions)):
        return None
    result = Labelled()
    for batch, reply in zip(batches, window.ask_all(questions), strict=True):
        labels = {each.number: each.label for each in reply.labels if each.number in batch} if reply else {}
        if reply and len(labels) < len(batch):
            window.count("no_answer")
        for number, label in labels.items():
            result.read += len(batch[number])
            result.flagged += [(passage, label) for passage in batch[number] if label]
    if result.read >= max(LEAST_READ * len(sample), 1):
        return result
    window.unsure(agent)
    return None


def _items(batch: dict[int, list[Passage]]) -> Json:
    return {"items": [{"number": number, "text": alike[0].excerpt} for number, alike in batch.items()]}


def keep_sampled(window: Window, agent: Agent) -> None:
    """For when no sample can be read. What an earlier one showed is not gone just because nobody looked."""
    live = window.earlier().filter(agent=agent, status__in=LIVE)
    if any("sampled" in figures for figures in live.values_list("figures", flat=True)):
        window.unsure(agent)
