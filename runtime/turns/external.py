"""An external agent's turn: one request to its endpoint."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from runtime.external.calling import ExternalError, ask
from runtime.external.schemas import Endpoint
from runtime.llm.types import Message
from runtime.turns.records import OWN_TRACE_PREFIX
from runtime.turns.work import TurnFailed, Work
from tenants.errors import UpstreamFailed
from tenants.schemas import Json


@dataclass
class External:
    endpoint: Endpoint
    credentials: Json
    thread_id: str
    before_real_call: Callable[[], Awaitable[None]]
    check: Callable[[], None]

    async def answer(self, work: Work, history: list[Message], values: Json) -> None:
        trace_id = OWN_TRACE_PREFIX + secrets.token_hex(16)[len(OWN_TRACE_PREFIX) :]
        work.fields |= {"trace_id": trace_id, "tool_calls": None}
        await self.before_real_call()
        try:
            answer = await ask(
                self.endpoint,
                self.credentials,
                messages=history + work.messages,
                thread_id=self.thread_id,
                variables=values,
                traceparent=f"00-{trace_id}-{secrets.token_hex(8)}-01",
                check=self.check,
            )
        except ExternalError as error:
            work.details["exchange"] = error.exchange
            raise (TurnFailed if error.agents_fault else UpstreamFailed)(error.reason) from None
        work.messages.append({"role": "assistant", "content": answer.text})
        work.seconds, work.usages = answer.seconds, [answer.usage]
        work.fields["tool_calls"] = answer.tool_calls
        # The request holds the whole history, so it is kept only when something went wrong.
        work.details["exchange"] = answer.exchange | {"request": None}
