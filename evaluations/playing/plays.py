"""One play: a scenario's steps in order on one thread, each judged while the next is being made."""

import asyncio
from dataclasses import dataclass
from typing import Protocol

from evaluations.playing.answers import Answer
from evaluations.playing.loading import Past, Stage
from evaluations.playing.sources import Fixed, Live, Replayed, Source
from evaluations.runs.models import RealCall, StepResult, steps_of
from evaluations.runs.scoring import misses
from evaluations.suites.scenarios import SIMULATION
from runtime.turns.engine import Conversation, Setting
from runtime.turns.models import Thread
from runtime.turns.work import Turn
from tenants.bulk import unsaved
from tenants.errors import Invalid
from tenants.schemas import Json

CUT_OFF = "A worker stopped after this step began a real call, so it was not played again."
FOLLOWS_ERROR = "An earlier step of this scenario errored."


@dataclass
class Played:
    """One step's rows, saved together. `thread` is set on the step that makes the first turn."""

    result: StepResult
    turns: list[Turn]
    thread: Thread | None


class Sink(Protocol):
    async def ready(self) -> None: ...

    def add(self, played: Played) -> None: ...

    async def commit(self, call: RealCall) -> None: ...


class Play:
    def __init__(self, stage: Stage, sink: Sink, place: int, repeat: int) -> None:
        self.stage, self.sink, self.scenario = stage, sink, stage.scenarios[place]
        self.where = {"run_id": stage.run.id, "place": place, "repeat": repeat}
        self.past = stage.past.pop((place, repeat), Past())
        self.position = len(self.past.results)
        self.thread = self.past.thread or self._new_thread()
        self._marked: int | None = None

    async def play(self, graders: asyncio.TaskGroup) -> None:
        """Returns after the last turn. Grading goes on in `graders`, and hands steps over in order."""
        source, steps = self._source(), steps_of(self.scenario)
        before: asyncio.Task[None] | None = None
        while self.position < len(steps):
            if self.position in self.past.real_calls:
                source = Fixed("errored", CUT_OFF)
            await self.sink.ready()
            answer = await source.answer(self.position)
            before = graders.create_task(self._grade(steps[self.position], self.position, answer, before))
            if answer.status == "errored":
                source = Fixed("errored", FOLLOWS_ERROR)
            self.position += 1

    def _source(self) -> Source:
        stage, scenario = self.stage, self.scenario
        if any(result.status == "errored" for result in self.past.results):
            return Fixed("errored", FOLLOWS_ERROR)
        if stage.blueprint is None:
            past = stage.regraded.get((scenario["id"], self.where["repeat"])) or Past()
            return Replayed(scenario, past.stored, {r.position: r for r in past.results})
        setting = Setting(
            scenario["variables"], scenario["tool_variables"], scenario["tool_mocks"], self._mark
        )
        try:
            conversation = Conversation(stage.blueprint, stage.caller, self.thread, setting)
        except Invalid as error:
            return Fixed("failed", error.errors[0][1])
        conversation.recount(self.past.stored)
        return Live(scenario, conversation, stage.judge)

    async def _mark(self) -> None:
        self.stage.caller.check()
        if self._marked != self.position:
            await self.sink.commit(RealCall(**self.where, position=self.position))
            self._marked = self.position
        self.stage.caller.check()

    async def _grade(
        self, step: Json, position: int, answer: Answer, before: asyncio.Task[None] | None
    ) -> None:
        checks = await self.stage.judge.grade(step["checks"], answer, whole=step["id"] == SIMULATION)
        status, reason = answer.status, answer.reason
        if status == "completed":
            missed = misses(checks)
            status, reason = ("failed", missed[0]["reason"]) if missed else ("passed", None)
        ids = {"scenario_id": self.scenario["id"], "step_id": step["id"], "position": position}
        result = unsaved(
            StepResult, **self.where, **ids, status=status, reason=reason, checks=checks, **self._said(answer)
        )
        opens = bool(answer.turns) and answer.turns[0].response.position == 0
        if before:
            await before
        self.sink.add(Played(result, answer.turns, self.thread if opens else None))

    def _said(self, answer: Answer) -> Json:
        if not answer.responses:
            return {}
        last, messages = answer.responses[-1], answer.turns[-1].trace.messages if answer.turns else []
        untraced = len(messages) > 2 and not self.stage.actor.organisation.tracing_enabled
        said = {name: getattr(last, name) for name in ("thread_id", "output_text", "latency_ms")}
        return said | {"response_id": last.id, "exchange": messages if untraced else None}

    def _new_thread(self) -> Thread:
        run = self.stage.run
        shared = {
            name: getattr(run, name) for name in ("organisation_id", "agent_id", "subject_id", "hidden")
        }
        origin = "trial" if run.purpose == "trial" else "run"
        return Thread(origin=origin, key_id=run.run_as_key_id, run_id=run.id, **shared)
