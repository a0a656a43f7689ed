"""The types of event, and who may see each."""

from typing import Literal, NamedTuple

EventType = Literal[
    "evaluations.run.finished", "improvements.analysis.finished", "improvements.proposal.created"
]
TEST = "webhooks.test"


class Kind(NamedTuple):
    """An event is about the row whose id, which has this prefix, stands in its data under `field`."""

    capabilities: tuple[str, ...]
    field: str
    prefix: str


KINDS: dict[str, Kind] = {
    "evaluations.run.finished": Kind(("evaluations", "agents"), "run_id", "evr"),
    "improvements.analysis.finished": Kind(("improvements",), "analysis_id", "ana"),
    "improvements.proposal.created": Kind(("improvements",), "proposal_id", "prop"),
}
