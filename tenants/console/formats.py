"""Figures as people read them. What is unknown never shows as zero, and what is small never rounds to it."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from django.utils.formats import date_format, number_format
from django.utils.html import format_html
from django.utils.translation import gettext as _

Amount = Decimal | float | int
ABSENT = "–"
SMALLEST_AMOUNT = 0.000001


def number(value: Amount | None, places: int = 0) -> str:
    if value is None or value == "":
        return ABSENT
    rounded = round(Decimal(str(value)), places) + 0
    return number_format(rounded, places, force_grouping=True)


def money(value: Amount | None) -> str:
    """Euros, with two significant digits for the fractions of a cent that one call costs."""
    if value is None or value == "":
        return _("unknown")
    size = abs(Decimal(str(value)))
    if 0 < size < SMALLEST_AMOUNT / 2:
        return f"< €{number(SMALLEST_AMOUNT, 6)}"
    places = min(max(2, 1 - size.adjusted()), 6) if size else 2
    while places > 2 and round(size, places) == round(size, places - 1):
        places -= 1
    return f"{'−' if value < 0 else ''}€{number(size, places)}"


def percent(share: Amount | None, places: int = 0) -> str:
    """Only all is 100%, and only nothing is 0%."""
    if share is None or share == "":
        return ABSENT
    value, step = float(share) * 100, 10**-places
    if value > 0 and round(value, places) == 0:
        return f"<{number(step, places)}%"
    if value < 100 and round(value, places) == 100:
        return f">{number(100 - step, places)}%"
    return f"{number(value, places)}%"


def duration(value: timedelta | Amount | None) -> str:
    """A number counts milliseconds."""
    if value is None or value == "":
        return ABSENT
    seconds = value.total_seconds() if isinstance(value, timedelta) else float(value) / 1000
    if round(seconds, 3) < 1:
        return f"{number(seconds * 1000)} ms"
    if round(seconds, 1) < 60:
        return f"{number(seconds, 1)} s"
    if round(seconds) < 3600:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    hours, minutes = divmod(round(seconds / 60), 60)
    return _("%(hours)d h %(minutes)d min") % {"hours": hours, "minutes": minutes}


def moment(value: datetime | str | None) -> str:
    """In UTC; the page's script rewrites it in the reader's own zone."""
    if not value:
        return ABSENT
    utc = (datetime.fromisoformat(value) if isinstance(value, str) else value).astimezone(UTC)
    return format_html(
        '<time data-local datetime="{}" title="{} UTC">{} UTC</time>',
        utc.isoformat(timespec="seconds"),
        utc.strftime("%Y-%m-%d %H:%M:%S"),
        date_format(utc, "j M, H:i"),
    )


def pretty_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


def short_id(value: str | None) -> str:
    """A ULID begins with its time, so its end tells neighbours apart."""
    if not value:
        return ABSENT
    prefix, _separator, rest = value.rpartition("_")
    return f"{prefix}_…{rest[-6:]}" if prefix and len(rest) > 8 else value
