"""Files that have a row for each night of each room, as Neppan's do."""

import datetime as dt
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from reservations.core.states import HOLDING
from reservations.imports.reading.rows import Part

_REVISED = "変更"


def rooms_of(group: Sequence[Part]) -> list[Part]:
    """The rows are notices: a cancellation or a change replaces the booking that it follows."""
    cancelled = [part for part in group if part.status not in HOLDING]
    revised = [part for part in group if part.record.text("status") == _REVISED]
    return _one_for_all_nights(cancelled or revised or group)


def _one_for_all_nights(parts: Sequence[Part]) -> list[Part]:
    """Of a room's rows for each night, the first. A room that has only some of the nights keeps to them."""
    by_room: defaultdict[str, list[Part]] = defaultdict(list)
    for part in parts:
        rooms = [(room.code, room.unit, room.check_in, room.check_out) for room in part.rooms]
        by_room[repr(rooms)].append(part)
    spans = {(part.rooms[0].check_in, part.rooms[0].check_out) for part in parts}
    every_night = {part.night_number or 1 for part in parts}
    kept = []
    for rows in by_room.values():
        nights = {part.night_number or 1 for part in rows}
        firsts = [part for part in rows if (part.night_number or 1) == min(nights)]
        if len(spans) == 1 and nights != every_night:
            firsts = [_cut_to(part, min(nights), max(nights)) for part in firsts]
        kept += firsts
    return kept


def _cut_to(part: Part, first_night: int, last_night: int) -> Part:
    arrival = part.rooms[0].check_in
    first, leaving = arrival + dt.timedelta(days=first_night - 1), arrival + dt.timedelta(days=last_night)
    return replace(
        part,
        rooms=[replace(room, check_in=first, check_out=leaving) for room in part.rooms],
        dinners=[dinner for dinner in part.dinners if first <= dinner.date < leaving],
        parking=[replace(car, check_in=first, check_out=leaving) for car in part.parking],
    )
