"""When a budget's period began, and when it ends."""

from datetime import datetime, timedelta

from django.db import models
from django.utils import timezone


class Period(models.TextChoices):
    MINUTE = "minute"
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


def bounds(period: str, now: datetime) -> tuple[datetime, datetime]:
    """A minute starts with its first call. The rest follow the calendar, in Turing's time zone."""
    local = timezone.localtime(now)
    midnight = local.replace(hour=0, minute=0, second=0, microsecond=0)
    match period:
        case Period.MINUTE:
            return now, now + timedelta(minutes=1)
        case Period.HOUR:
            start = local.replace(minute=0, second=0, microsecond=0).astimezone(now.tzinfo)
            return start, start + timedelta(hours=1)
        case Period.DAY:
            return midnight, midnight + timedelta(days=1)
        case Period.WEEK:
            monday = midnight - timedelta(days=midnight.weekday())
            return monday, monday + timedelta(days=7)
        case Period.MONTH:
            first = midnight.replace(day=1)
            return first, (first + timedelta(days=32)).replace(day=1)
    first = midnight.replace(month=1, day=1)
    return first, first.replace(year=first.year + 1)
