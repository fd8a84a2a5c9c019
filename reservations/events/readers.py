"""Reads the event log so that each event is dealt with exactly once.

Ids do not commit in order, so a reader that remembered the last id would skip a row that commits late.
Readers go by `position` instead, which a row is given only once it has committed. Unlike a transaction
id, a position means the same after a restore, and a long transaction holds up nobody else's events.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from django.db.models import F, Max, Q, QuerySet

from reservations.core.db import locks
from reservations.models import Event, EventCursor, EventKind

BATCH = 1000


@dataclass(frozen=True)
class Reader:
    """Follows the log under a name, from its start. Any number of processes may run the same reader."""

    name: str
    kinds: Collection[EventKind]
    # Runs in the transaction that moves the cursor, so it may store work but never call out.
    # If it raises, the reader stays where it is and loses nothing.
    handle: Callable[[QuerySet[Event]], None]

    def catch_up(self) -> None:
        """Handle every event that has committed, and that this reader has not had yet."""
        more = _unnumbered().exists() or self._position() < _last_position()
        while more:
            with locks.event_log_locked():
                _number_new_events()
                # Only a full batch goes round again, or under a steady flow this would never return.
                more = self._read_batch() == BATCH

    def unread(self) -> QuerySet[Event]:
        """Return the events that `catch_up` has still to handle."""
        return Event.objects.filter(Q(position=None) | Q(position__gt=self._position()), kind__in=self.kinds)

    def _read_batch(self) -> int:
        ahead = Event.objects.filter(position__gt=self._position()).order_by("position")
        if positions := list(ahead.values_list("position", flat=True)[:BATCH]):
            self.handle(ahead.filter(position__lte=positions[-1], kind__in=self.kinds))
            EventCursor.objects.update_or_create(pk=self.name, defaults={"position": positions[-1]})
        return len(positions)

    def _position(self) -> int:
        return EventCursor.objects.filter(pk=self.name).values_list("position", flat=True).first() or 0


def _number_new_events() -> None:
    """Give the committed events that have no position one after the last, in the order of their ids."""
    if ids := list(_unnumbered().values_list("pk", flat=True)[:BATCH]):
        Event.objects.filter(pk__in=ids).update(position=F("pk") + (_last_position() + 1 - ids[0]))


def _unnumbered() -> QuerySet[Event]:
    return Event.objects.filter(position=None).order_by("pk")


def _last_position() -> int:
    return Event.objects.aggregate(last=Max("position"))["last"] or 0
