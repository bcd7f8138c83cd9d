"""Times, as people read them."""

from datetime import date, datetime, time

from django.utils.timezone import localtime, make_aware


def minute(when: datetime) -> str:
    """Format as "2026-03-01 14:05", in the zone of the pages."""
    return f"{localtime(when):%Y-%m-%d %H:%M}"


def zoned(when: datetime) -> str:
    """The same with its zone, for a message that is read away from the pages."""
    return f"{minute(when)} {localtime(when):%Z}"


def start_of(day: date) -> datetime:
    """A day's first moment, in the zone of the pages."""
    return make_aware(datetime.combine(day, time.min))
