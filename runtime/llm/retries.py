"""When a call is tried again, and how long it waits first."""

import asyncio
import random
from collections.abc import Callable
from time import monotonic

from django.conf import settings

ATTEMPTS = 5
THROTTLED_ATTEMPTS = 9
MAX_WAIT_SECONDS = 120
_MAX_DOUBLINGS = 5
_CHECK_SECONDS = 0.25


def back_off(attempt: int, asked: float | None = None) -> float:
    """The wait after `attempt` (from 1). With jitter, so that calls refused together come back apart."""
    own = settings.MODEL_RETRY_DELAY * 2 ** min(attempt - 1, _MAX_DOUBLINGS) * random.uniform(0.5, 1)
    return max(own, (asked or 0) * random.uniform(1, 1.1))


async def wait_out(seconds: float, check: Callable[[], None]) -> None:
    """`check` raises to give up on a call that is no longer wanted."""
    until = monotonic() + seconds
    while (left := until - monotonic()) > 0:
        await asyncio.sleep(min(left, _CHECK_SECONDS))
        check()
