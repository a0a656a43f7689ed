"""Holding an answer to its checks."""

import asyncio
from dataclasses import dataclass

from pydantic import TypeAdapter

from evaluations.checks import AnyCheck, Check, JudgedCheck, Observed, Verdict
from evaluations.checks.base import errored, failed
from evaluations.playing.answers import Answer
from runtime.catalogue.calls import Caller, Halted
from runtime.catalogue.connections import Route
from runtime.llm.types import ModelError, Reply, Request
from tenants.errors import Refusal
from tenants.schemas import Json

_CHECKS = TypeAdapter(list[AnyCheck])


class NoReply(Exception):
    """The judge model could not be asked, or did not answer."""


@dataclass
class Judge:
    """The suite's judge model, or why there is none to ask."""

    caller: Caller
    route: Route
    unavailable: str | None = None

    async def ask(self, request: Request) -> Reply:
        if self.unavailable:
            raise NoReply(self.unavailable)
        try:
            return (await self.caller.ask(self.route, request)).reply
        except (ModelError, Refusal, Halted) as error:
            raise NoReply(str(error)) from None

    async def grade(self, stored: list[Json], answer: Answer, *, whole: bool) -> list[Json]:
        """With `whole`, a judged check sees the whole conversation whatever its own setting."""
        checks: list[Check] = list(_CHECKS.validate_python(stored))
        if answer.status == "completed":
            verdicts = await self._verdicts(checks, answer.observed(), whole)
        else:
            verdicts = [(failed if answer.status == "failed" else errored)("There was no answer.")] * len(
                checks
            )
        return [
            {
                "kind": c.kind,
                "required": c.required,
                "outcome": v.outcome,
                "score": v.score,
                "reason": v.reason,
            }
            for c, v in zip(checks, verdicts, strict=True)
        ]

    async def _verdicts(self, checks: list[Check], observed: Observed, whole: bool) -> list[Verdict]:
        calls = [self._judge(check, observed, whole) for check in checks if isinstance(check, JudgedCheck)]
        judged = iter([await calls[0]] if len(calls) == 1 else await asyncio.gather(*calls))
        return [next(judged) if isinstance(check, JudgedCheck) else check.grade(observed) for check in checks]

    async def _judge(self, check: JudgedCheck, observed: Observed, whole: bool) -> Verdict:
        if whole:
            check.context = "conversation"
        try:
            return check.read(await self.ask(check.request(observed)))
        except NoReply as error:
            return errored(str(error))
