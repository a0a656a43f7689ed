"""Where a play's answers come from: the agent, or for a regrade the turns of an earlier run."""

from dataclasses import dataclass
from typing import Protocol

from evaluations.playing.answers import Answer, answer_from
from evaluations.playing.grading import Judge, NoReply
from evaluations.playing.simulation import next_message
from evaluations.runs.models import StepResult
from runtime.catalogue.calls import Halted
from runtime.turns.engine import Conversation, Stored, messages_of
from runtime.turns.work import Turn
from tenants.schemas import Json


class Source(Protocol):
    async def answer(self, position: int) -> Answer: ...


@dataclass
class Fixed:
    """Every step ends the same way, since no turn can be made."""

    status: str
    reason: str

    async def answer(self, position: int) -> Answer:
        return Answer(self.status, self.reason)


@dataclass
class Live:
    scenario: Json
    conversation: Conversation
    judge: Judge

    async def answer(self, position: int) -> Answer:
        steps = self.scenario["steps"]
        turns: list[Turn] = []
        try:
            if position < len(steps):
                turns.append(await self.conversation.turn(steps[position]["input"]))
            else:
                await self._simulate(turns)
        except (Halted, NoReply) as error:
            reason = str(error) if isinstance(error, Halted) else f"The user could not be simulated. {error}"
            return Answer("errored", reason, [turn.response for turn in turns], turns=turns)
        return answer_from([turn.response for turn in turns], self.conversation.history, turns)

    async def _simulate(self, turns: list[Turn]) -> None:
        simulation = self.scenario["simulation"]
        while len(turns) < simulation["max_turns"] and (
            not turns or turns[-1].response.status == "completed"
        ):
            message = await next_message(self.judge, simulation, self.conversation.history)
            if message is None:
                break
            turns.append(await self.conversation.turn(message))
        if not turns:
            raise NoReply("The model was done before it had said anything.")


@dataclass
class Replayed:
    """`results` are the earlier run's by position, which say why a step made no turn."""

    scenario: Json
    stored: Stored
    results: dict[int, StepResult]

    async def answer(self, position: int) -> Answer:
        end = position + 1 if position < len(self.scenario["steps"]) else None
        responses = [response for response, _ in self.stored[position:end]]
        if (result := self.results.get(position)) is None:
            return Answer("errored", "The earlier run did not get to this step.")
        unmade = result.status == "failed" and not responses and result.latency_ms is None
        if result.status == "errored" or unmade:
            return Answer(result.status, result.reason)
        if not responses:
            return Answer("errored", "The answer has been deleted, so it cannot be graded again.")
        conversation = [message for each in self.stored[:end] for message in messages_of(*each)]
        return answer_from(responses, conversation, [])
