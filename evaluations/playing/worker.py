"""The django-q2 task that plays runs: one loop for all of them, which ends when none is left."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import ExitStack, suppress
from time import monotonic

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Coalesce, Now

from evaluations.playing.loading import runner_now
from evaluations.playing.performance import BROKEN, Performance
from evaluations.playing.saving import Batch, batches_save, usage_save
from evaluations.runs.models import UNFINISHED, Run
from runtime.llm.gate import Gate
from tenants import background
from tenants.actors import Actor
from tenants.background import DATABASE_DOWN, db
from tenants.work import busy_here, claim, new_holder, renew

logger = logging.getLogger(__name__)

SAVE_SECONDS = 0.1
CLAIM_SECONDS = 0.2
RENEW_SECONDS = 0.5
MAX_RUNS = 500
# Steps that may begin in one round of the event loop. Short rounds keep a busy worker saving and claiming.
BURST = 32


def unfinished() -> QuerySet[Run]:
    return Run.objects.filter(status__in=UNFINISHED)


def claimable() -> QuerySet[Run]:
    """Runs of a suite with a `concurrency` take turns, or together they would pass it."""
    earlier = unfinished().filter(suite=OuterRef("suite"), id__lt=OuterRef("id"))
    return unfinished().exclude(Exists(earlier), concurrency__isnull=False, status="queued")


def runs_work() -> None:
    if not busy_here(unfinished()):
        background.run(Worker().work())


class Worker:
    def __init__(self) -> None:
        self.holder = new_holder()
        self.performances: list[Performance] = []
        self._woken = asyncio.Event()
        self._renewed = monotonic()
        self._pace = Gate(BURST)

    async def work(self) -> None:
        await self._claim()
        while self.performances:
            keeping, kept = asyncio.create_task(self._keep()), False
            # A new run does not wait for a long save. The last claim comes after the last lease is given up.
            while not kept:
                await asyncio.wait([keeping], timeout=CLAIM_SECONDS)
                kept = keeping.done()
                await _outlasting(self._claim())
            keeping.result()

    async def _keep(self) -> None:
        while self.performances:
            with suppress(TimeoutError):
                async with asyncio.timeout(SAVE_SECONDS):
                    await self._woken.wait()
            self._woken.clear()
            await _outlasting(self._save_and_renew())

    async def _save_and_renew(self) -> None:
        await self._save()
        await self._renew()

    async def _claim(self) -> None:
        playing = [performance.run.id for performance in self.performances]
        claimed = await db(_claim, self.holder, playing)
        self.performances += [Performance(run, self._woken.set, self._pace) for run in claimed]

    async def _renew(self) -> None:
        if monotonic() - self._renewed < RENEW_SECONDS:
            return
        self._renewed = monotonic()
        playing = [performance for performance in self.performances if performance.held]
        held, runners = await db(_renew, self.holder, [performance.run for performance in playing])
        for performance in playing:
            if performance.run.id in held:
                performance.follow(runners[performance.run.run_as_key_id])
            else:
                performance.lose()

    async def _save(self) -> None:
        # Read before the usage is taken, so that a run never ends without the cost of its last calls.
        ended = {performance for performance in self.performances if performance.task.done()}
        due = [p for p in self.performances if p.held and (p.played or p.calls or p in ended)]
        batches = [_batch(performance, performance in ended) for performance in due]
        await self._book()
        await self._store(due, batches)
        self.performances = [p for p in self.performances if p.held or p not in ended]

    async def _book(self) -> None:
        with ExitStack() as stack:
            meters = [p.stage.caller.meter for p in self.performances if p.stage]
            taken = {meter: stack.enter_context(meter.take()) for meter in meters}
            # Under a cap a meter also books by itself, and its run's cost must follow that too.
            run_ids = [str(meter.job_id) for meter, bookings in taken.items() if bookings or meter.caps]
            if run_ids:
                await db(usage_save, [booking for each in taken.values() for booking in each], run_ids)

    async def _store(self, due: list[Performance], batches: list[Batch]) -> None:
        try:
            held = await db(batches_save, self.holder, batches) if batches else set()
        except DATABASE_DOWN:
            raise
        except Exception:
            await self._store_apart(due, batches)
            return
        for performance, batch in zip(due, batches, strict=True):
            if batch.run_id in held:
                performance.confirm(len(batch.played), len(batch.calls))
            else:
                performance.lose()

    async def _store_apart(self, due: list[Performance], batches: list[Batch]) -> None:
        """A run whose rows cannot be stored ends as errored, and takes no other run with it."""
        if len(due) > 1:
            for performance, batch in zip(due, batches, strict=True):
                await self._store([performance], [batch])
            return
        logger.exception("Run %s could not be saved", due[0].run.id)
        await db(batches_save, self.holder, [Batch(due[0].run.id, None, 0, [], [], True, BROKEN)])
        due[0].lose()


async def _outlasting(work: Awaitable[None]) -> None:
    """What an outage leaves undone is done in a later round."""
    try:
        await work
    except DATABASE_DOWN as error:
        logger.warning("Runs wait for the database (%s)", type(error).__name__)
        await asyncio.sleep(1)


def _batch(performance: Performance, ended: bool) -> Batch:
    actor = performance.stage.caller.meter.actor if performance.stage else None
    played, calls = list(performance.played), [call for call, _ in performance.calls]
    return Batch(performance.run.id, actor, performance.saved, played, calls, ended, performance.failure)


@transaction.atomic
def _claim(holder: str, playing: list[str]) -> list[Run]:
    waiting = claimable().exclude(pk__in=playing).select_related("agent").order_by("id")
    claimed = claim(waiting, holder, MAX_RUNS - len(playing))
    Run.objects.filter(pk__in=[run.id for run in claimed]).update(
        status="running", started_at=Coalesce("started_at", Now()), idle_claims=F("idle_claims") + 1
    )
    return claimed


def _renew(holder: str, runs: list[Run]) -> tuple[set[str], dict[str, Actor | None]]:
    held = Run.objects.filter(pk__in=[run.id for run in runs], lease_holder=holder)
    renew(held)
    return set(held.values_list("id", flat=True)), {
        key: runner_now(key) for key in {r.run_as_key_id for r in runs}
    }
