"""How many calls one model gets at once, and whose turn it is."""

import asyncio
from collections import deque
from weakref import WeakKeyDictionary


class Gate:
    """Halves its limit on a 429 and wins it back call by call. Waiting flows take turns."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self.active = 0
        self._cuts = 0
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    async def enter(self, flow: str) -> int:
        """Waits for a slot, and returns the ticket to `leave` with."""
        if not self._waiting and self.active < int(self.limit):
            self.active += 1
            return self._cuts
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(flow, deque()).append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave(self._cuts, None)
            raise
        return self._cuts

    def leave(self, ticket: int, status: int | None) -> None:
        self.active -= 1
        # Calls that were already under way at a cut say nothing new, so one burst halves only once.
        if status == 429 and ticket == self._cuts:
            self.limit = max(min(self.limit, self.active + 1) / 2, 1)
            self._cuts += 1
        elif status == 200:
            self.limit = min(self.limit + 1 / self.limit, self.ceiling)
        self._admit()

    def resize(self, ceiling: int) -> None:
        self.ceiling, self.limit = ceiling, float(ceiling)
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self.active < int(self.limit):
            flow = next(iter(self._waiting))
            queue = self._waiting.pop(flow)
            turn = queue.popleft()
            if queue:
                self._waiting[flow] = queue
            if not turn.cancelled():
                self.active += 1
                turn.set_result(None)


_gates: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[str, Gate]] = WeakKeyDictionary()


def gate_for(name: str, ceiling: int) -> Gate:
    gates = _gates.setdefault(asyncio.get_running_loop(), {})
    if name not in gates:
        gates[name] = Gate(ceiling)
    elif gates[name].ceiling != ceiling:
        gates[name].resize(ceiling)
    return gates[name]
