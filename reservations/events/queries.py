"""Looks things up in the event log."""

from collections.abc import Iterator
from contextlib import contextmanager

from reservations.core.callers import Caller
from reservations.models import Booking, Event, EventKind


def sent_before(booking: Booking, caller: Caller) -> bool:
    """Say whether a change that needs no operation, such as a check-in, was already made under this key."""
    return booking.events.filter(details__key=caller.key).exists()


@contextmanager
def collecting(kind: EventKind, hotel_id: int) -> Iterator[list[Event]]:
    """Yield a list that afterwards has the events of this kind from the block. Hold the hotel's lock."""
    last = Event.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    events: list[Event] = []
    yield events
    events += Event.objects.filter(pk__gt=last, kind=kind, hotel_id=hotel_id).select_related("booking")
