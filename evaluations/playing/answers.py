"""What the agent made of one step, ready to be graded."""

from dataclasses import dataclass, field

from evaluations.checks import Observed
from runtime.llm.types import Message
from runtime.turns.models import Response
from runtime.turns.work import Turn, total


@dataclass
class Answer:
    """`status` is a turn's: only a `completed` answer is graded. `turns` are new rows to save."""

    status: str
    reason: str | None = None
    responses: list[Response] = field(default_factory=list)
    conversation: list[Message] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)

    def observed(self) -> Observed:
        """A simulation's turns read as one: all that was said and called, and the slowest turn's time."""
        made = self.responses
        calls, latencies = [r.tool_calls for r in made], [r.latency_ms for r in made]
        found = [r.tools_found for r in made if r.tools_found is not None]
        return Observed(
            input="\n\n".join(r.input for r in made),
            output_text="\n\n".join(r.output_text for r in made),
            tool_calls=None if None in calls else [call for each in calls for call in each],
            tools_found=[name for each in found for name in each] if found else None,
            latency_ms=None if None in latencies else max(ms or 0 for ms in latencies),
            cost_eur=total([r.cost_eur for r in made]),
            conversation=self.conversation,
        )


def answer_from(responses: list[Response], conversation: list[Message], turns: list[Turn]) -> Answer:
    return Answer(responses[-1].status, responses[-1].reason, responses, conversation, turns)
