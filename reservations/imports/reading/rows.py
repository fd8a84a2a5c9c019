"""Reading of one row of a file as a guest, rooms, dinners, cars and amounts."""

import datetime as dt
import re
from dataclasses import dataclass, field
from decimal import Decimal

from reservations.core.errors import Problem, gettext_noop
from reservations.core.states import BookingStatus, Reason, RoomState
from reservations.core.stay import Dinner, Guest, ParkingClaim, RoomClaim
from reservations.exports.rows import NO_NAME
from reservations.imports.options import Finding, Mappable, spelling
from reservations.imports.reading.amounts import MONEY_FIELDS, read_count, require_currency
from reservations.imports.reading.cells import EMPTY, RowReader, finding
from reservations.imports.reading.extras import read_dinners, read_parking
from reservations.imports.reading.names import is_no_value
from reservations.imports.reading.rooms import distribute_party, read_party, read_units
from reservations.imports.reading.table import Record, as_text
from reservations.pricing.validation import date_problems

_NAME_ASSUMED = gettext_noop("No name is given, so the guest is entered as “(no name)”.")


@dataclass(slots=True)
class BookingRow:
    """One parsed row of a file. A booking may have several."""

    record: Record
    guest: Guest
    status: BookingStatus
    rooms: list[RoomClaim]
    dinners: list[Dinner]
    parking: list[ParkingClaim]
    amounts: dict[str, Decimal]
    # False where the room is named only because the guest happened to be in it.
    room_fixed: bool
    room_state: RoomState | None
    night_number: int | None
    dates: dict[str, dt.date]
    refusal: Reason | None
    assumptions: list[str] = field(default_factory=list)


class RowUnreadable(Exception):
    """A row cannot be read. `findings` has all its problems."""

    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings


def read_row(row: RowReader) -> BookingRow:
    """Parse a row, or raise RowUnreadable with all its problems."""
    record = row.record
    if len(record.cells) > len(record.header.columns):
        message = gettext_noop("This row has more cells than the header. A comma may need quotation marks.")
        raise RowUnreadable([Finding(record.number, Problem("", message))])
    guest, span, units, party = _guest(row), _span(row), read_units(row), read_party(row)
    rooms = distribute_party(row, span, units, *party) if span and units and not row.findings else []
    row.read("currency", lambda cell: require_currency(as_text(cell), row.conventions.currency))
    booking_row = BookingRow(
        record=record,
        guest=guest,
        status=BookingStatus(row.word(Mappable.STATUS) or BookingStatus.CONFIRMED),
        rooms=rooms,
        dinners=read_dinners(row, rooms),
        parking=read_parking(row, rooms),
        amounts={name: amount for name in MONEY_FIELDS if (amount := row.amount(name)) is not None},
        room_fixed=spelling(record.text("room_fixed")) not in ("no", "false", "0"),
        room_state=row.one_of("room_state", list(RoomState)),
        night_number=row.read("night_number", read_count),
        dates={
            name: day
            for name in ("booked_on", "booking_check_in", "booking_check_out")
            if (day := row.date(name))
        },
        refusal=row.one_of("refusal", list(Reason)),
        assumptions=row.assumptions,
    )
    if row.findings:
        raise RowUnreadable(row.findings)
    return booking_row


def _guest(row: RowReader) -> Guest:
    record = row.record
    name, first = record.text("name"), record.text("first_name")
    if not f" {name} ".startswith(f" {first} ") and not name.endswith(f" {first}"):
        name = f"{first} {name}"
    name = re.sub(r"[\t\n\xa0]+", " ", name)
    if not name.strip() and record.header.layout:
        name = NO_NAME
        row.assumptions.append(_NAME_ASSUMED)
    notes = dict.fromkeys(as_text(record.cells[at]) for at in record.filled("notes"))
    return Guest(
        name=name.strip(),
        email="" if is_no_value(record.text("email")) else record.text("email"),
        phone=record.text("phone"),
        allergies=record.text("allergies"),
        notes="\n".join(notes),
    )


def _span(row: RowReader) -> tuple[dt.date, dt.date] | None:
    """Return check-in and check-out. Check-out may be given as a date, a last night or a number of nights."""
    leaving = next((name for name in ("check_out", "last_night", "nights") if row.record.filled(name)), "")
    check_in, check_out = row.date("check_in"), None
    if not row.record.filled("check_in"):
        row.add_finding("check_in", EMPTY)
    if not leaving:
        row.add_finding("check_out", EMPTY)
    elif leaving == "nights":
        nights = row.read("nights", read_count)
        check_out = check_in + dt.timedelta(days=nights) if check_in and nights is not None else None
    elif day := row.date(leaving):
        check_out = day + dt.timedelta(days=leaving == "last_night")
    if not (check_in and check_out):
        return None
    problems = list(date_problems(check_in, check_out))
    row.findings += [finding(row.record, leaving, problem) for problem in problems]
    return None if problems else (check_in, check_out)
