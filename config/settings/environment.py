import os
import re
from decimal import Decimal

from django.core.exceptions import ImproperlyConfigured

_ON, _OFF = ("1", "true", "yes", "on"), ("", "0", "false", "no", "off")


def flag(name: str) -> bool:
    value = os.environ.get(name, "").strip().lower()
    if value not in (*_ON, *_OFF):
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return value in _ON


def items(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def count(name: str, default: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number above zero, not {value!r}.")
    return int(value)


def price(name: str) -> Decimal | None:
    value = os.environ.get(name, "").strip()
    if value and not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        raise ImproperlyConfigured(f"{name} must be a number such as 2.50, not {value!r}.")
    return Decimal(value) if value else None
