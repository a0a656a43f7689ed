"""One run in a worker's hands: its plays, and what they have made that is not saved yet."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from itertools import product

from evaluations.playing.loading import KEY_GONE, PlayKey, Stage, stage_load
from evaluations.playing.plays import Play, Played
from evaluations.runs.models import RealCall, Run
from runtime.llm.gate import Gate
from tenants.actors import Actor
from tenants.background import db, patient
from tenants.errors import Refusal

logger = logging.getLogger(__name__)

WIDTH = 32
MAX_IDLE_CLAIMS = 20
BROKEN = "Trialcore failed while it played this run; the worker's log has the cause."


class Performance:
    """`wake` asks the worker to save now: something waits for it. All of a worker's runs share `pace`."""

    def __init__(self, run: Run, wake: Callable[[], None], pace: Gate) -> None:
        self.run, self._wake, self._pace = run, wake, pace
        self.stage: Stage | None = None
        self.held = True
        self.saved = run.completed_steps
        self.played: list[Played] = []
        self.calls: list[tuple[RealCall, asyncio.Future[None]]] = []
        self.failure: str | None = None
        self.task = asyncio.create_task(self._perform())
        self.task.add_done_callback(lambda _: wake())

    async def ready(self) -> None:
        """Returns when it is this run's turn to begin a step. The slot is free in the loop's next round."""
        ticket = await self._pace.enter(self.run.id)
        asyncio.get_running_loop().call_soon(self._pace.leave, ticket, None)

    def add(self, played: Played) -> None:
        if self.held:
            self.played.append(played)

    async def commit(self, call: RealCall) -> None:
        """Returns once the call is on record, or the run is no longer ours and has been halted."""
        if self.held:
            self.calls.append((call, committed := asyncio.get_running_loop().create_future()))
            self._wake()
            await committed

    def confirm(self, steps: int, calls: int) -> None:
        """So many of the oldest steps and calls are committed."""
        self.saved += steps
        for _, committed in self.calls[:calls]:
            if not committed.done():
                committed.set_result(None)
        del self.played[:steps], self.calls[:calls]

    def lose(self) -> None:
        """It ended, or another worker has it. Only the cost of the calls in flight is left to book."""
        self.held = False
        if self.stage:
            self.stage.caller.halt("The run was stopped.")
        self.confirm(len(self.played), len(self.calls))

    def follow(self, runner: Actor | None) -> None:
        """Heed what has happened to the run's key since it began."""
        if self.stage and runner and runner.allows("agents", self.run.agent.name):
            self.stage.caller.meter.follow(runner)
        elif self.stage:
            self.stage.caller.halt(KEY_GONE)

    async def _perform(self) -> None:
        patient.set(True)
        try:
            if self.run.idle_claims > MAX_IDLE_CLAIMS:
                self.failure = (
                    f"{MAX_IDLE_CLAIMS} workers in a row stopped before they saved a step of this run."
                )
            else:
                await self._play(await db(stage_load, self.run))
        except Refusal as refusal:
            self.failure = refusal.detail
        except Exception:
            logger.exception("Run %s failed", self.run.id)
            self.failure = BROKEN

    async def _play(self, stage: Stage) -> None:
        self.stage = stage
        plays = (
            (place, repeat)
            for repeat, place in product(range(1, self.run.repeats + 1), range(len(stage.scenarios)))
        )
        route = stage.blueprint.route if stage.blueprint else []
        width = self.run.concurrency or max([WIDTH, *(connection.max_concurrency for connection in route)])
        async with asyncio.TaskGroup() as group:
            for _ in range(min(width, self.run.repeats * len(stage.scenarios))):
                group.create_task(self._lane(stage, plays))

    async def _lane(self, stage: Stage, plays: Iterator[PlayKey]) -> None:
        for place, repeat in plays:
            if self.held:
                async with asyncio.TaskGroup() as graders:
                    await Play(stage, self, place, repeat).play(graders)
