"""Add new calls to the tallies, and forget the days that no page shows."""

from django.db import connection, transaction
from django.db.models import Max
from django.utils import timezone

from llm_instances.usage.models import Tally, TallyMark, UsageRecord
from llm_instances.usage.tallies.counting import DAYS_KEPT, Dimension, Totals, count, midnight

# Few enough that writing their tallies never keeps a model call waiting for SQLite's lock.
CALLS_A_STEP = 25_000

_TABLE = Tally._meta.db_table
_COLUMNS = ("dimension", "start", "subject", *Totals._fields)
# The ORM's upsert can replace a value, but not add to it.
_ADD = (
    f"INSERT INTO {_TABLE} ({', '.join(_COLUMNS)}) VALUES ({', '.join(['%s'] * len(_COLUMNS))}) "
    "ON CONFLICT (dimension, start, subject) DO UPDATE SET "
    + ", ".join(f"{name} = {_TABLE}.{name} + excluded.{name}" for name in Totals._fields)
)


def last_call() -> int:
    return UsageRecord.objects.aggregate(last=Max("pk"))["last"] or 0


def tallied_through() -> int:
    marks = TallyMark.objects.filter(zone=timezone.get_current_timezone_name())
    return marks.values_list("through", flat=True).first() or 0


def advance(last: int) -> bool:
    """Take one step towards the call `last`. False if the tallies were already there."""
    done, zone = tallied_through(), timezone.get_current_timezone_name()
    if done >= last:
        return False
    through = min(done + CALLS_A_STEP, last)
    calls = UsageRecord.objects.filter(pk__gt=done, pk__lte=through)
    rows = [
        (dimension.value, connection.ops.adapt_datetimefield_value(start), subject, *totals)
        for dimension in Dimension
        for (start, subject), totals in count(calls, dimension).items()
    ]
    with transaction.atomic(), connection.cursor() as cursor:
        if TallyMark.objects.get_or_create(zone=zone)[1]:
            # The days of another time zone cannot be converted, so they are counted again.
            TallyMark.objects.exclude(zone=zone).delete()
            Tally.objects.all().delete()
        # The mark moves only from where it was read, so that two workers never add a call twice.
        if TallyMark.objects.filter(zone=zone, through=done).update(through=through):
            cursor.executemany(_ADD, rows)
    return True


def forget_old() -> None:
    Tally.objects.filter(dimension__in=list(Dimension), start__lt=midnight(DAYS_KEPT)).delete()
