"""When a call is tried again, and how long it waits first."""

import random

from django.conf import settings

ATTEMPTS = 5
THROTTLED_ATTEMPTS = 9
MAX_WAIT_SECONDS = 120
_MAX_DOUBLINGS = 5


def back_off(attempt: int, asked: float | None = None) -> float:
    """The wait after `attempt` (from 1). With jitter, so that calls refused together come back apart."""
    own = settings.MODEL_RETRY_DELAY * 2 ** min(attempt - 1, _MAX_DOUBLINGS) * random.uniform(0.5, 1)
    return max(own, (asked or 0) * random.uniform(1, 1.1))
