"""Puts the rows that share a reference together as one booking."""

import datetime as dt
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from reservations.domain.errors import Problem, gettext_noop
from reservations.domain.importing.cells import finding
from reservations.domain.importing.choices import Finding, Question
from reservations.domain.importing.rows import Part
from reservations.domain.importing.table import Record
from reservations.domain.money import ZERO
from reservations.domain.states import HOLDING, Reason, RoomState, Status
from reservations.domain.stay import Guest, RoomClaim, Stay
from reservations.domain.text import fold, narrow

# Whether rows of one booking each give their own room's amount, or repeat the whole booking's.
TOTALS = ("room", "booking")
_ROOM_DROPPED = gettext_noop("A cancelled room of a booking that still stands is left out.")
_DRESSED_NUMBER = re.compile(r"([1-9]\d{0,2}(?:[., ]\d{3}){2,}|[1-9]\d{0,2},\d{3})|(\d+)[.,]00?")
_REVISED = "変更"
# The field of a file that a problem with a stay is about, by the first and last word of its path.
_FIELDS = {"rooms": "rooms", "dinners": "dinner_portions", "parking": "cars", "portions": "dinner_portions"}


@dataclass(frozen=True, slots=True)
class Entry:
    """One booking as a file describes it."""

    reference: str
    # The row that each room of the stay came from.
    parts: Sequence[Part]
    rows: Sequence[int]
    guest: Guest
    stay: Stay
    stated_status: Status
    amounts: dict[str, Decimal]
    # Hashes, since they outlive the import: of all that the rows say, and of who stays when in what.
    fingerprint: str
    likeness: str

    @property
    def lead(self) -> Part:
        return self.parts[0]

    @property
    def holds_stock(self) -> bool:
        return self.stated_status in HOLDING

    @property
    def refusal(self) -> Reason:
        return self.lead.refusal or Reason.ROOM_SOLD_OUT

    def room_states(self, today: dt.date) -> list[RoomState]:
        if not self.holds_stock:
            return [RoomState.EXPECTED] * len(self.parts)
        return [_state(part, room, today) for part, room in zip(self.parts, self.stay.rooms, strict=True)]

    def status(self, today: dt.date) -> Status:
        states = set(self.room_states(today))
        if states == {RoomState.EXPECTED}:
            return Status.CONFIRMED if self.holds_stock else self.stated_status
        return Status.CHECKED_OUT if states == {RoomState.DEPARTED} else Status.CHECKED_IN

    def counts_as_paid(self, today: dt.date) -> bool:
        """The file says nothing of payments, and the old system has long since settled this stay."""
        lapsed = not self.holds_stock and self.stay.check_out <= today
        return (lapsed or self.status(today) == Status.CHECKED_OUT) and not self.lead.record.title("paid")

    def locate(self, problem: Problem) -> Finding:
        """The row and column of a problem with the guest or the stay."""
        path = problem.field.split(".")
        part = self.parts[int(path[1])] if path[0] == "rooms" and len(path) > 1 else self.lead
        detail = {"dinners": "dinner_details", "parking": "parking_details"}.get(path[0], "")
        name = detail if part.record.filled(detail) else _FIELDS.get(path[-1], path[-1])
        return finding(part.record, name, problem)

    def status_problems(self, today: dt.date) -> Iterable[Problem]:
        for index, (part, room) in enumerate(zip(self.parts, self.stay.rooms, strict=True)):
            arrived = part.status in (Status.CHECKED_IN, Status.CHECKED_OUT) and not part.room_state
            left_early = part.status == Status.CHECKED_OUT and room.nights[-1] > today
            if arrived and (room.check_in > today or left_early):
                message = gettext_noop("This status does not fit a stay with nights still to come.")
                yield Problem(f"rooms.{index}.status", message)


def reference_of(record: Record) -> str:
    """A number comes back to its digits, however a spreadsheet has dressed it."""
    text = " ".join(narrow(record.text("reference")).split())
    if number := _DRESSED_NUMBER.fullmatch(text):
        return re.sub(r"\D", "", number[1] or number[2])
    return text


def reference_findings(record: Record) -> Iterable[Finding]:
    if re.fullmatch(r"\d[.,]\d+E\+\d+", record.text("reference"), re.IGNORECASE):
        message = gettext_noop("A spreadsheet has cut this reference short. Use the file as it was exported.")
        yield finding(record, "reference", Problem("", message))


def settle_totals(groups: Iterable[Sequence[Part]]) -> str | Question:
    repeated = None
    for parts in groups:
        totals = [total for part in _rooms_of(parts) if (total := part.amounts.get("total"))]
        if len(totals) > 1 and parts[0].night_number is None:
            if len(set(totals)) > 1:
                return "room"
            repeated = repeated or (parts[0].record.number, totals)
    if repeated is None:
        return ""
    row, totals = repeated
    message = gettext_noop(
        "Row %(row)s and the other rooms of its booking give the same total. It may be each room's price, "
        "or the whole booking's."
    )
    return Question(
        "totals", Problem("", message, row=row), {"room": str(sum(totals)), "booking": str(totals[0])}
    )


def entry_of(group: Sequence[Part], totals: str) -> Entry:
    parts = _rooms_of(group)
    lead = parts[0]
    rooms = [room for part in parts for room in part.rooms]
    stay = Stay(
        check_in=min(*(room.check_in for room in rooms), lead.dates.get("booking_check_in", dt.date.max)),
        check_out=max(*(room.check_out for room in rooms), lead.dates.get("booking_check_out", dt.date.min)),
        rooms=tuple(rooms),
        dinners=tuple(dinner for part in parts for dinner in part.dinners),
        parking=tuple(car for part in parts for car in part.parking),
    )
    once = totals == "booking" or lead.night_number is not None
    amounts = {}
    for name in {name for part in parts for name in part.amounts}:
        given = [part.amounts[name] for part in parts if name in part.amounts]
        amounts[name] = given[0] if once and len(set(given)) == 1 else sum(given, ZERO)
    return Entry(
        reference=reference_of(lead.record),
        parts=[part for part in parts for _ in part.rooms],
        rows=[part.record.number for part in group],
        guest=_guest_of(parts),
        stay=stay,
        stated_status=lead.status,
        amounts=amounts,
        fingerprint=_digest(sorted(map(_said_by, parts))),
        likeness=_digest(
            min(fold(part.guest.name) for part in parts),
            stay.check_in,
            stay.check_out,
            sorted(r.code for r in rooms),
        ),
    )


def comparable_guest(guest: Guest) -> Guest:
    folded = Guest(**{name: fold(text) for name, text in vars(guest).items()})
    # A spreadsheet drops a phone number's leading zero or plus sign.
    return replace(folded, phone=re.sub(r"\D", "", folded.phone).lstrip("0"))


def _rooms_of(group: Sequence[Part]) -> list[Part]:
    """The rows that stand for rooms of the booking as it now is."""
    if len(group) == 1:
        return list(group)
    live = [part for part in group if part.status in HOLDING]
    if group[0].night_number is not None:
        # Neppan lists notices: a cancellation or a change replaces the booking that it follows.
        cancelled = [part for part in group if part.status not in HOLDING]
        revised = [part for part in group if part.record.text("status") == _REVISED]
        return _one_for_all_nights(cancelled or revised or group)
    if live and len(live) < len(group):
        live[0].assumptions.append(_ROOM_DROPPED)
    return live or list(group)


def _one_for_all_nights(parts: Sequence[Part]) -> list[Part]:
    """Of a room's rows for each night, the first. A room that has only some of the nights keeps to them."""
    by_room: defaultdict[str, list[Part]] = defaultdict(list)
    for part in parts:
        by_room[repr([(room.code, room.unit, room.check_in, room.check_out) for room in part.rooms])].append(
            part
        )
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


def _guest_of(parts: Sequence[Part]) -> Guest:
    """The first row's guest. Where other rows name someone else, the notes keep that."""
    if len(parts) == 1:
        return parts[0].guest

    def given(name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, (getattr(part.guest, name) for part in parts))))

    names, emails, phones = given("name"), given("email"), given("phone")
    return Guest(
        name="".join(names[:1]),
        email="".join(emails[:1]),
        phone="".join(phones[:1]),
        allergies="\n".join(given("allergies")),
        notes="\n".join([*given("notes"), *names[1:], *emails[1:], *phones[1:]]),
    )


def _state(part: Part, room: RoomClaim, today: dt.date) -> RoomState:
    if part.room_state:
        return part.room_state
    if room.check_out < today or part.status == Status.CHECKED_OUT:
        return RoomState.DEPARTED
    arrived = room.check_in < today or part.status == Status.CHECKED_IN
    return RoomState.IN_HOUSE if arrived else RoomState.EXPECTED


def _said_by(part: Part) -> str:
    """Spelt out field by field, since a hash made today must match one made by a later version."""
    guest = comparable_guest(part.guest)
    return _digest(
        [guest.name, guest.email, guest.phone, guest.allergies, guest.notes],
        "live" if part.status in HOLDING else part.status.value,
        [(r.code, r.check_in, r.check_out, r.party, r.unit if part.room_fixed else "") for r in part.rooms],
        [(meal.code, meal.date, meal.portions, meal.sitting) for meal in part.dinners],
        [(car.code, car.check_in, car.check_out, car.plate) for car in part.parking],
        sorted((name, amount.normalize()) for name, amount in part.amounts.items()),
    )


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]
