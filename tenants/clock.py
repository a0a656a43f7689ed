"""Cron expressions in a named time zone."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from django.utils.translation import gettext as _
from pydantic import AfterValidator, Field, StringConstraints


def moments(cron: str, timezone: str, after: datetime) -> Iterator[datetime]:
    """Every due moment later than `after`, in UTC.

    A time of day that the clocks skip is due when they jump, and one that they repeat is due once.
    """
    for local in CronSim(cron, after.astimezone(ZoneInfo(timezone))):
        # Inside the repeated hour cronsim can name a moment that has passed; only UTC shows that.
        if (moment := local.astimezone(UTC)) > after:
            after = moment
            yield moment


def next_moment(cron: str, timezone: str, after: datetime) -> datetime:
    return next(moments(cron, timezone, after))


@cache
def timezones() -> dict[str, str]:
    """The IANA zones by their lower-case name. `localtime` would differ from machine to machine."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def _cron(value: str) -> str:
    fields = value.split()
    if len(fields) != 5:
        raise ValueError(_("Give five fields: minute, hour, day of month, month and day of week"))
    try:
        next_moment(value, "UTC", datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(_("Not a cron expression: %(reason)s") % {"reason": str(error).lower()}) from error
    except StopIteration as error:
        raise ValueError(_("This cron expression is never due")) from error
    return " ".join(fields)


def _timezone(value: str) -> str:
    if name := timezones().get(value.strip().lower()):
        return name
    raise ValueError(_("Not a time zone. Give an IANA name, such as Europe/Amsterdam or UTC"))


Cron = Annotated[str, StringConstraints(max_length=200), AfterValidator(_cron), Field(examples=["0 3 * * 1"])]
Timezone = Annotated[
    str, StringConstraints(max_length=64), AfterValidator(_timezone), Field(examples=["Europe/Amsterdam"])
]
