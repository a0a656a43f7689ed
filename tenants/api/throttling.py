import time
from collections import Counter
from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle


class PerActor(BaseThrottle):
    """Requests a minute for each key or operator, counted in this process."""

    minute = 0
    counts: Counter[str] = Counter()

    def allow_request(self, request: Request, view: Any) -> bool:
        if (minute := int(time.time() // 60)) != PerActor.minute:
            PerActor.minute, PerActor.counts = minute, Counter()
        self.counts[view.actor.label] += 1
        return bool(self.counts[view.actor.label] <= settings.RATE_LIMIT)

    def wait(self) -> float:
        return 60 - time.time() % 60
