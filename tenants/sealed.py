"""Credentials at rest."""

import base64
import hashlib
from functools import cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from pydantic_core import from_json, to_json

from tenants.errors import Conflict


class KeyLost(Conflict):
    pass


@cache
def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(settings.ENCRYPTION_KEY.encode()).digest()))


def seal(value: Any) -> str:
    return _fernet().encrypt(to_json(value)).decode()


def unseal(sealed: str) -> Any:
    try:
        return from_json(_fernet().decrypt(sealed))
    except InvalidToken:
        raise KeyLost(
            "A stored credential was encrypted with another CORE_ENCRYPTION_KEY. "
            "Set that key, or replace the credential."
        ) from None
