"""When a call is tried again, and how long it waits first."""

import math
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from django.conf import settings

ATTEMPTS = 4
THROTTLED_ATTEMPTS = 9
MAX_WAIT_SECONDS = 120
_MAX_DOUBLINGS = 5


def back_off(attempt: int, asked: float | None = None) -> float:
    """The wait after `attempt` (from 1). With jitter, so that calls refused together come back apart."""
    own = settings.MODEL_RETRY_DELAY * 2 ** min(attempt - 1, _MAX_DOUBLINGS) * random.uniform(0.5, 1)
    return max(own, (asked or 0) * random.uniform(1, 1.1))


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if math.isfinite(seconds := float(headers[name]) / per_second):
                return max(seconds, 0)
    with suppress(KeyError, ValueError, OverflowError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return None
