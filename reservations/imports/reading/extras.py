"""Reading of a row's dinners and cars."""

from reservations.core.dates import nights_between
from reservations.core.errors import gettext_noop
from reservations.core.spreadsheets.reading import Cell
from reservations.core.stay import MAX_CARS, Dinner, ParkingClaim, RoomClaim
from reservations.exports import json_cells
from reservations.imports.options import Mappable, Unreadable
from reservations.imports.reading.amounts import read_count
from reservations.imports.reading.cells import RowReader
from reservations.imports.reading.names import is_no_value
from reservations.imports.reading.table import as_text


def read_dinners(row: RowReader, rooms: list[RoomClaim]) -> list[Dinner]:
    """Return the dinners in the row's JSON cell, or else its menu on every evening of the stay."""
    if row.record.filled("dinner_details"):
        return row.read("dinner_details", lambda cell: _read_json(json_cells.DINNERS, cell)) or []
    party = sum(room.adults + len(room.child_ages) for room in rooms)
    code, portions = _code_and_count(row, Mappable.MENU, "dinner_portions", party)
    evenings = nights_between(rooms[0].check_in, rooms[0].check_out) if rooms and portions else []
    return [Dinner(code=code, date=evening, portions=portions) for evening in evenings]


def read_parking(row: RowReader, rooms: list[RoomClaim]) -> list[ParkingClaim]:
    """Return a line for each car, from the row's JSON cell or else its plain columns."""
    if row.record.filled("parking_details"):
        name = "parking_details"
        lines = row.read(name, lambda cell: _read_json(json_cells.PARKING, cell)) or []
    else:
        name, (code, cars) = "cars", _code_and_count(row, Mappable.SPACE_TYPE, "cars", 1)
        lines = [
            ParkingClaim(code=code, cars=cars, check_in=room.check_in, check_out=room.check_out)
            for room in rooms[:1]
        ]
    if sum(max(0, line.cars) for line in lines) > MAX_CARS:
        row.add_finding(name, gettext_noop("A booking can have at most %(most)s cars."), most=MAX_CARS)
        return []
    return json_cells.single_cars(lines)


def _read_json(column: json_cells.JsonCell[json_cells.Item], cell: Cell) -> list[json_cells.Item]:
    try:
        return column.read(as_text(cell))
    except ValueError:
        raise Unreadable(gettext_noop("This is not a list as the export writes it.")) from None


def _code_and_count(row: RowReader, kind: Mappable, count_field: str, usual: int) -> tuple[str, int]:
    """Return the code of a menu or a parking type, and the portions or cars. The row may give just one."""
    count = row.read(count_field, read_count)
    if count == 0:
        return "", 0
    code = row.word(kind)
    if count and is_no_value(row.record.text(kind)):
        code = row.names.only_code(kind)
        if code is None:
            message = gettext_noop("Say in the column %(column)s what this is for.")
            row.add_finding(count_field, message, column=kind.value)
    return (code, count or usual) if code else ("", 0)
