"""The dry run of an import: what importing a file would do. Stores nothing, and takes no lock."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from reservations.core.background.heartbeat import beating
from reservations.core.errors import Invalid, Problem, gettext_noop, raise_if_any
from reservations.core.states import Channel, Reason, Step
from reservations.core.text import text_problems
from reservations.exports.queries import BATCH, exported_bookings
from reservations.guests import details
from reservations.imports import fitting, identity
from reservations.imports.differences import differences
from reservations.imports.identity import ExistingBooking
from reservations.imports.options import Finding, ImportOptions
from reservations.imports.queries import known_bookings, remembered_mappings, stock_of, vocabulary_of
from reservations.imports.reading import files
from reservations.imports.reading.file_bookings import FileBooking
from reservations.imports.reading.files import ParsedFile
from reservations.imports.reading.names import Vocabulary
from reservations.models import Hotel
from reservations.pricing.queries import catalogue_for
from reservations.pricing.validation import validated

MAX_REFERENCE_LENGTH = 100
_NO_STOCK = {
    Reason.ROOM_SOLD_OUT: gettext_noop("No room of this type is free for the whole stay."),
    Reason.DINNER_SOLD_OUT: gettext_noop("There are not enough dinners left."),
    Reason.PARKING_FULL: gettext_noop("No parking space is free for the whole stay."),
}
_PAID = gettext_noop("The file has no column for payments, so a stay that is over counts as paid.")
_SHORT_FIELD = {
    Reason.ROOM_SOLD_OUT: "room_type",
    Reason.DINNER_SOLD_OUT: "menu",
    Reason.PARKING_FULL: "cars",
}


@dataclass(slots=True)
class PlannedBooking:
    """A new booking from the file, with its idempotency key and either its units or why it will not fit."""

    file_booking: FileBooking
    key: str
    refusal: Reason | None = None
    # The room or space that the plan gives each line of the stay.
    units: dict[Step, list[str]] = field(default_factory=dict)


@dataclass
class ImportPlan:
    """What an import would do: the new bookings, how many are already here, and those changed since."""

    reading: ParsedFile
    vocabulary: Vocabulary
    # In the order in which they are booked.
    new: list[PlannedBooking] = field(default_factory=list)
    known: int = 0
    changed: list[Finding] = field(default_factory=list)

    @property
    def fitting(self) -> list[PlannedBooking]:
        """The new bookings that the hotel has the stock for."""
        return [planned for planned in self.new if not planned.refusal]

    @property
    def no_stock(self) -> list[Finding]:
        """A finding for each new booking that will not fit."""
        return [
            stock_finding(planned.file_booking, planned.refusal) for planned in self.new if planned.refusal
        ]

    @property
    def findings(self) -> list[Finding]:
        return sorted([*self.reading.findings, *self.changed, *self.no_stock], key=lambda found: found.row)

    def may_start(self, choices: ImportOptions) -> bool:
        """Return whether the file can be imported, with no open question and no unskipped unreadable row."""
        return not self.reading.is_blocked and (choices.skip_unreadable or not self.reading.findings)


def plan(hotel: Hotel, data: bytes, choices: ImportOptions) -> ImportPlan:
    """Read a file and work out what importing it would do. Raises Invalid if it cannot be read at all."""
    remembered, vocabulary = remembered_mappings(hotel), vocabulary_of(hotel)
    mappings = {kind: words | choices.mappings.get(kind, {}) for kind, words in remembered.items()}
    reading = files.read(data, replace(choices, mappings=mappings), vocabulary, hotel.currency)
    matches = identity.match_bookings(reading.bookings, known_bookings(hotel))
    changed = list(_changed(matches.to_compare))
    result = ImportPlan(
        reading, vocabulary, known=len(reading.bookings) - len(matches.new) - len(changed), changed=changed
    )
    if matches.new:
        result.new = _simulate_bookings(hotel, reading, matches.new)
    return result


def stock_finding(file_booking: FileBooking, reason: Reason) -> Finding:
    """Return the finding for a booking that has no room, dinner or space left for it."""
    if (
        reason == Reason.ROOM_SOLD_OUT
        and any(room.unit for room in file_booking.stay.rooms)
        and file_booking.first_row.room_fixed
    ):
        return file_booking.locate(Problem("room", gettext_noop("This room is not free for the whole stay.")))
    return file_booking.locate(Problem(_SHORT_FIELD[reason], _NO_STOCK[reason]))


def change_finding(file_booking: FileBooking, reference: str, columns: list[str]) -> Finding:
    """Return the finding for a booking that is already here, but that the file now describes differently."""
    message = gettext_noop(
        "This is booking %(reference)s, but the file now differs in: %(columns)s. It was not changed."
    )
    return file_booking.locate(Problem("reference", message, reference=reference, columns=", ".join(columns)))


def _changed(pairs: list[tuple[FileBooking, ExistingBooking]]) -> Iterator[Finding]:
    for start in range(0, len(pairs), BATCH):
        batch = pairs[start : start + BATCH]
        bookings = {
            booking.id: booking for booking in exported_bookings([known.booking_id for _, known in batch])
        }
        for file_booking, known in beating(batch):
            if columns := differences(file_booking, bookings[known.booking_id]):
                yield change_finding(file_booking, known.reference, columns)


def _simulate_bookings(
    hotel: Hotel, reading: ParsedFile, new: list[tuple[FileBooking, str]]
) -> list[PlannedBooking]:
    """Validate the new bookings and try them against the stock. Invalid ones go to `reading.findings`."""
    first = min(file_booking.stay.check_in for file_booking, _ in new)
    leaving = max(file_booking.stay.check_out for file_booking, _ in new)
    catalogue, stock, today = (
        catalogue_for(hotel, first, leaving),
        stock_of(hotel, first, leaving),
        hotel.today(),
    )
    planned = []
    for file_booking, key in beating(sorted(new, key=lambda pair: fitting.booking_order(*pair))):
        try:
            raise_if_any(text_problems("reference", file_booking.reference, MAX_REFERENCE_LENGTH))
            raise_if_any(file_booking.status_problems(today))
            details.validated_guest(file_booking.guest, Channel.IMPORT)
            file_booking = replace(file_booking, stay=validated(file_booking.stay, catalogue))
        except Invalid as error:
            reading.findings += map(file_booking.locate, error.problems)
            reading.unreadable_bookings += 1
        else:
            if file_booking.counts_as_paid(today):
                reading.assumptions.setdefault(_PAID, []).append(file_booking.rows[0])
            refusal = stock.take(file_booking, key) if file_booking.holds_stock else None
            planned.append(PlannedBooking(file_booking, key, refusal))
    for one in planned:
        if one.file_booking.holds_stock and not one.refusal:
            one.units = {
                step: stock.units(step, one.file_booking, one.key) for step in (Step.ROOM, Step.PARKING)
            }
    return planned
