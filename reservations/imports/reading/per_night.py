"""Support for files that have a row for each night of each room, as Neppan's do."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from reservations.core.states import HOLDING
from reservations.imports.reading.rows import BookingRow

_REVISED = "変更"


def room_rows(group: Sequence[BookingRow]) -> list[BookingRow]:
    """Reduce a booking's nightly rows to one for each room.

    The rows are notices: a cancellation or a change replaces the booking that it follows.
    """
    cancelled = [row for row in group if row.status not in HOLDING]
    revised = [row for row in group if row.record.text("status") == _REVISED]
    return _one_row_per_room(cancelled or revised or group)


def _one_row_per_room(rows: Sequence[BookingRow]) -> list[BookingRow]:
    """Keep each room's row for its first night. A room with only some of the nights is cut to them."""
    by_room: defaultdict[str, list[BookingRow]] = defaultdict(list)
    for row in rows:
        rooms = [(room.code, room.unit, room.check_in, room.check_out) for room in row.rooms]
        by_room[repr(rooms)].append(row)
    spans = {(row.rooms[0].check_in, row.rooms[0].check_out) for row in rows}
    every_night = {row.night_number or 1 for row in rows}
    kept = []
    for same_room in by_room.values():
        nights = {row.night_number or 1 for row in same_room}
        firsts = [row for row in same_room if (row.night_number or 1) == min(nights)]
        if len(spans) == 1 and nights != every_night:
            firsts = [_cut_to(row, min(nights), max(nights)) for row in firsts]
        kept += firsts
    return kept


def _cut_to(row: BookingRow, first_night: int, last_night: int) -> BookingRow:
    arrival = row.rooms[0].check_in
    first, leaving = arrival + dt.timedelta(days=first_night - 1), arrival + dt.timedelta(days=last_night)
    return replace(
        row,
        rooms=[replace(room, check_in=first, check_out=leaving) for room in row.rooms],
        dinners=[dinner for dinner in row.dinners if first <= dinner.date < leaving],
        parking=[replace(car, check_in=first, check_out=leaving) for car in row.parking],
    )
