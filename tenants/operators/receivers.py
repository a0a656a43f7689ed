from typing import Any

from django.contrib.auth.signals import user_logged_in
from django.contrib.sessions.backends.db import SessionStore
from django.dispatch import receiver


@receiver(user_logged_in)
def _drop_expired_sessions(**_: Any) -> None:
    SessionStore.clear_expired()
