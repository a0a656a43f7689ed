"""Model calls that are counted: reserved under a cap, routed, priced and booked."""

from dataclasses import dataclass
from decimal import Decimal

from runtime.catalogue.connections import Route
from runtime.llm import pricing
from runtime.llm.client import complete
from runtime.llm.types import Connection, ModelError, Reply, Request, Usage
from tenants.schemas import Json
from tenants.usage.meter import Meter

TOKEN_COUNTS = ("input_tokens", "cached_input_tokens", "output_tokens")


class Halted(Exception):
    """The work that wanted this call has been stopped."""


@dataclass(slots=True)
class Call:
    model: str
    reply: Reply
    cost_eur: Decimal | None


class Caller:
    """Makes the calls of one piece of work. After `halt`, calls in flight finish and no new one starts."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.halted: str | None = None
        self._flow = meter.job_id or meter.actor.organisation.id
        self._hopeless: dict[str, str] = {}

    def halt(self, reason: str) -> None:
        self.halted = self.halted or reason

    def check(self) -> None:
        if self.halted:
            raise Halted(self.halted)

    async def ask(self, route: Route, request: Request) -> Call:
        """Raises `ModelError` when every model of the route fails, and `LimitReached` at a cap."""
        reasons = []
        for connection in route:
            try:
                return await self._ask(connection, request)
            except ModelError as error:
                reasons.append(error.reason)
                if error.fatal:
                    self._hopeless[connection.id] = error.reason
        raise ModelError("; ".join(reasons))

    async def _ask(self, connection: Connection, request: Request) -> Call:
        def check() -> None:
            self.check()
            if reason := self._hopeless.get(connection.id):
                raise ModelError(reason)

        check()
        reservation, line = None, {}
        if self.meter.caps:
            reservation = await self.meter.reserve(connection.name, pricing.estimate(connection, request))
        try:
            reply = await complete(connection, request, flow=self._flow, check=check)
            line = _line(connection, reply.usage)
            return Call(connection.name, reply, line["cost_eur"])
        except ModelError as error:
            line = _line(connection, error.usage) if error.usage or error.spent else {}
            raise
        finally:
            self.meter.record(reservation, **line)


def token_counts(usage: Usage | None) -> Json:
    return {name: getattr(usage, name, None) for name in TOKEN_COUNTS}


def _line(connection: Connection, usage: Usage | None) -> Json:
    return {"model": connection.name, "cost_eur": pricing.cost(connection, usage), **token_counts(usage)}
