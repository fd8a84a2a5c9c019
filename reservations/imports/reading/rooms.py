"""Reading of a row's rooms, and of the party in each."""

import datetime as dt
import re
from collections import Counter
from itertools import cycle, islice

from reservations.core.errors import gettext_noop
from reservations.core.spreadsheets.reading import Cell
from reservations.core.stay import MAX_ROOMS, RoomClaim
from reservations.core.text import narrow
from reservations.imports.options import Mappable
from reservations.imports.reading.amounts import read_count
from reservations.imports.reading.cells import EMPTY, RowReader
from reservations.imports.reading.table import as_text

ASSUMED_CHILD_AGE = 10
MAX_PARTY = 999
_AGE_ASSUMED = gettext_noop("Children whose age is not given are entered as 10 years old.")
_ADULT_ASSUMED = gettext_noop("No number of adults is given, so one is entered for each room.")
_LIST = re.compile(r"\s*[,;\n、]\s*")
_SEVERAL = re.compile(r"(\d\d?) ?[x×] ?(.+)|(.+?) ?[x×] ?(\d\d?)")


def read_units(row: RowReader) -> list[tuple[str, str]]:
    """Return (type code, room name) for each room of the row. The name is "" if none is given."""
    types = row.read("room_type", lambda cell: _read_codes(row, Mappable.ROOM_TYPE, as_text(cell)))
    named = row.read("room", lambda cell: _read_codes(row, Mappable.ROOM, as_text(cell)))
    count = row.read("rooms", read_count)
    type_of, rooms = row.names.vocabulary.type_of_room, list(filter(None, named or ()))
    if not types:
        if not row.record.filled("room_type") and not rooms:
            row.add_finding("room_type", EMPTY)
        types = [type_of[room] for room in rooms]
    if len(types) == 1:
        types *= max(count or 1, len(rooms))
    if len(types) > MAX_ROOMS:
        row.add_finding("rooms", gettext_noop("A booking can have at most %(most)s rooms."), most=MAX_ROOMS)
    elif types and count and count != len(types):
        row.add_finding("rooms", gettext_noop("This is not the number of rooms that the row names."))
    left = Counter(types)
    left.subtract(type_of[room] for room in rooms)
    if min(left.values(), default=0) < 0:
        row.add_finding("room", gettext_noop("This room is not of the row's room type."))
    return [(type_of[room], room) for room in rooms] + [(code, "") for code in left.elements()]


def _read_codes(row: RowReader, kind: Mappable, text: str) -> list[str]:
    """Return the codes in a cell such as "Twin, Double" or "2 x Twin". A name can have a comma too."""
    pieces = []
    for piece in filter(None, _LIST.split(text)[: MAX_ROOMS + 1]):
        times = row.names.find(kind, piece) is None and _SEVERAL.fullmatch(narrow(piece)[:200])
        pieces += [times[2] or times[3]] * int(times[1] or times[4]) if times else [piece]
    if row.names.find(kind, text) is not None or not any(row.names.find(kind, piece) for piece in pieces):
        pieces = pieces if len(set(pieces)) == 1 and row.names.find(kind, text) is None else [text]
    return [row.names.read(kind, piece) for piece in pieces]


def read_party(row: RowReader) -> tuple[int | None, list[int]]:
    """Return the row's number of adults, or None if it gives none, and the children's ages."""
    ages = row.read("child_ages", _ages) or []
    children = row.read("children", read_count)
    if children is not None and children < len(ages):
        row.add_finding("child_ages", gettext_noop("There are more ages than children."))
    if missing := max(0, (children or 0) - len(ages)):
        row.assumptions.append(_AGE_ASSUMED)
    ages += [ASSUMED_CHILD_AGE] * min(missing, MAX_PARTY)
    if row.record.filled("adults"):
        return row.read("adults", read_count), ages
    if row.record.filled("guests"):
        return max(0, (row.read("guests", read_count) or 0) - len(ages)), ages
    if row.record.header.layout:
        row.assumptions.append(_ADULT_ASSUMED)
    else:
        row.add_finding("adults", EMPTY)
    return None, ages


def distribute_party(
    row: RowReader,
    span: tuple[dt.date, dt.date],
    units: list[tuple[str, str]],
    adults: int | None,
    ages: list[int],
) -> list[RoomClaim]:
    """Spread the party over the rooms' beds in turn. A party that is too large is refused later."""
    beds = [row.names.vocabulary.max_guests[code] for code, _ in units]
    seats = [index for turn in range(max(beds)) for index, most in enumerate(beds) if turn < most]
    adults = len(units) if adults is None else adults
    dealt = list(islice(cycle(seats), adults + len(ages)))
    return [
        RoomClaim(
            code=code,
            unit=unit,
            check_in=span[0],
            check_out=span[1],
            adults=dealt[:adults].count(index),
            child_ages=tuple(age for age, room in zip(ages, dealt[adults:], strict=True) if room == index),
        )
        for index, (code, unit) in enumerate(units)
    ]


def _ages(cell: Cell) -> list[int]:
    return [read_count(age) for age in re.split(r"[\s,;/、]+", as_text(cell))[:MAX_PARTY] if age]
