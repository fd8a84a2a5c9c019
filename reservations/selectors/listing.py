"""Finds bookings, and reads any number of them whole with a fixed number of queries."""

import datetime as dt
from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Prefetch, QuerySet

from reservations.domain.states import Status
from reservations.models import (
    ROOMS,
    SPACES,
    BookedCar,
    BookedDinner,
    BookedRoom,
    Booking,
    Hotel,
    Operation,
    UnitKind,
)
from reservations.selectors import search
from reservations.selectors.snapshots import snapshot


@dataclass(frozen=True)
class WholeBooking:
    """The booking's lines and the latest operation's ledger are already fetched. Names are by slot."""

    booking: Booking
    operation: Operation
    room_names: dict[int, str]
    space_names: dict[int, str]


def matching(
    hotel: Hotel,
    *,
    text: str = "",
    status: Status | None = None,
    first: dt.date | None = None,
    leaving: dt.date | None = None,
    changed_since: dt.datetime | None = None,
) -> QuerySet[Booking]:
    """Oldest first."""
    filters = {
        "status": status,
        "check_out__gt": first,
        "check_in__lt": leaving,
        "updated_at__gte": changed_since,
    }
    found = hotel.bookings.filter(**{name: value for name, value in filters.items() if value})
    return search.matching(found, text).order_by("id")


def read_whole(bookings: QuerySet[Booking]) -> list[WholeBooking]:
    """From one snapshot, so that a step that commits meanwhile is seen entirely or not at all."""
    with snapshot():
        rows = list(
            bookings.prefetch_related(
                Prefetch("rooms", BookedRoom.objects.select_related("type")),
                Prefetch("dinners", BookedDinner.objects.select_related("menu")),
                Prefetch("cars", BookedCar.objects.select_related("type")),
                "lines",
            )
        )
        latest = (
            Operation.objects.filter(booking__in=rows)
            .only("booking_id", "kind", "state", "reason")
            .order_by("booking_id", "-id")
            .distinct("booking_id")
            .prefetch_related("ledger")
        )
        operations = {operation.booking_id: operation for operation in latest}
        rooms = _unit_names(ROOMS, rows)
        spaces = _unit_names(SPACES, [row for row in rows if row.cars.all()])
    return [WholeBooking(row, operations[row.pk], rooms[row.pk], spaces[row.pk]) for row in rows]


def _unit_names(kind: UnitKind, bookings: list[Booking]) -> defaultdict[int, dict[int, str]]:
    """After a move in mid-stay, the later room or space."""
    holds = kind.holds.objects.filter(booking__in=bookings).order_by("booking_id", "slot", "-night")
    names: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for booking_id, slot, name in holds.distinct("booking_id", "slot").values_list(
        "booking_id", "slot", "unit__name"
    ):
        names[booking_id][slot] = name
    return names
