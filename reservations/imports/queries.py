"""Reads what an import needs to know of a hotel: its words, its bookings and its stock."""

import datetime as dt
from dataclasses import replace
from typing import Any

from django.db.models import Q, QuerySet

from reservations.core.states import Step
from reservations.imports.fitting import StockSimulation, UnitChart
from reservations.imports.identity import ExistingBooking
from reservations.imports.options import Mappable, Mappings
from reservations.imports.reading.names import Vocabulary
from reservations.inventory.room_assignment.queries import placed_spans
from reservations.inventory.stock import STOCK
from reservations.models import UNIT_KINDS, Hotel


def vocabulary_of(hotel: Hotel) -> Vocabulary:
    def offers(rows: QuerySet[Any]) -> dict[str, tuple[str, ...]]:
        return {
            row.code: () if row.retired else (row.local_name, row.name, row.name_ja or row.name)
            for row in rows
        }

    # A room in use may have taken the name of one that is retired.
    taken_over = Q(retired=True, name__in=hotel.rooms.in_service().values("name"))
    rooms = list(hotel.rooms.exclude(taken_over).select_related("type"))
    return Vocabulary(
        names={
            Mappable.ROOM_TYPE: offers(hotel.room_types.all()),
            Mappable.ROOM: {room.name: () if room.retired else (room.name,) for room in rooms},
            Mappable.MENU: offers(hotel.menus.all()),
            Mappable.SPACE_TYPE: offers(hotel.space_types.all()),
        },
        type_of_room={room.name: room.type.code for room in rooms},
        max_guests=dict(hotel.room_types.values_list("code", "max_guests")),
    )


def remembered_mappings(hotel: Hotel) -> Mappings:
    mappings: Mappings = {kind: {} for kind in Mappable}
    for kind, spelling, target in hotel.import_mappings.values_list("kind", "spelling", "target"):
        mappings[Mappable(kind)][spelling] = target
    return mappings


def known_bookings(hotel: Hotel) -> list[ExistingBooking]:
    rows = hotel.bookings.order_by("pk").values_list(
        "pk", "reference", "old_reference", "imported__key", "imported__fingerprint", "imported__likeness"
    )
    return [ExistingBooking(pk, *(text or "" for text in texts)) for pk, *texts in rows]


def stock_of(hotel: Hotel, first: dt.date, leaving: dt.date) -> StockSimulation:
    """Return the stock from `first` up to `leaving`, to plan on. Stays that have begun cannot move."""
    today, boards = hotel.today(), {}
    for step, kind in UNIT_KINDS.items():
        for unit_type in kind.types.objects.in_service().filter(hotel=hotel):
            units = dict(unit_type.units.in_service().values_list("pk", "name"))
            placed = placed_spans(kind, list(units), min(first, today), dt.date.max, today)
            boards[step, unit_type.code] = UnitChart(
                units, (replace(span, fixed=span.fixed or span.start < today.toordinal()) for span in placed)
            )
    return StockSimulation(boards, STOCK[Step.DINNER].left(hotel.pk, first, leaving))
