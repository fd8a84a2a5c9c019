"""Date helpers for the nights of a stay."""

import datetime as dt
from collections.abc import Iterator, Sequence
from itertools import groupby

YEARS = range(1970, 2200)

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

ONE_DAY = dt.timedelta(days=1)


def nights_between(first: dt.date, leaving: dt.date) -> list[dt.date]:
    """Return the nights from `first` up to, but not including, `leaving`."""
    return [first + dt.timedelta(days=offset) for offset in range((leaving - first).days)]


def runs(nights: Sequence[dt.date]) -> Iterator[tuple[dt.date, dt.date]]:
    """Group sorted nights into unbroken runs, and yield each as a (first, leaving) pair."""
    for _, group in groupby(enumerate(nights), key=lambda pair: pair[1].toordinal() - pair[0]):
        run = [night for _, night in group]
        yield run[0], run[-1] + ONE_DAY
