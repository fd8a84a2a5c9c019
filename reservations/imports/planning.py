"""The dry run of an import: what importing a file would do. Stores nothing, and takes no lock."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from reservations.core.background.heartbeat import beating
from reservations.core.errors import Invalid, Problem, gettext_noop, raise_if_any
from reservations.core.states import Reason, Step
from reservations.core.stay import Stay
from reservations.exports.queries import BATCH, exported_bookings
from reservations.imports import fitting, identity
from reservations.imports.acceptance import accepted
from reservations.imports.differences import differences
from reservations.imports.fitting import StockSimulation
from reservations.imports.identity import ExistingBooking
from reservations.imports.options import Finding, ImportOptions, Payment
from reservations.imports.queries import known_bookings, remembered_mappings, stock_of, vocabulary_of
from reservations.imports.reading import files
from reservations.imports.reading.file_bookings import FileBooking
from reservations.imports.reading.files import CANCELLED_LEFT_OUT, ParsedFile
from reservations.imports.reading.layouts import YADO
from reservations.imports.reading.names import Vocabulary
from reservations.imports.updates import LaterRows, Update, update_for
from reservations.imports.versions import FileVersion, digest_of, version_of
from reservations.models import Hotel, ImportedBooking
from reservations.pricing.catalogue import Catalogue
from reservations.pricing.queries import catalogue_for

Pair = tuple[FileBooking, ExistingBooking]
# What an update needs that no option can give it.
STOCK = "stock"
_NO_STOCK = {
    Reason.ROOM_SOLD_OUT: gettext_noop("No room of this type is free for the whole stay."),
    Reason.DINNER_SOLD_OUT: gettext_noop("There are not enough dinners left."),
    Reason.PARKING_FULL: gettext_noop("No parking space is free for the whole stay."),
}
_PAID = gettext_noop("The file has no column for payments, so a stay that is over counts as paid.")
_ERASED = gettext_noop("The guest has been erased here, so the row is left alone.")
_NO_REFERENCE = gettext_noop(
    "With no reference, a row whose name, dates or room type changed is a new booking."
)
# What 0.1.0 did not read, so that a file which it imported seems to differ in these.
_READ_SINCE = {"notes", "allergies", "commission", "paid_to_site", "rate_plan", "ordered_extras"}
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
    version: FileVersion
    digest: str
    refusal: Reason | None = None
    # The room or space that the plan gives each line of the stay.
    units: dict[Step, list[str]] = field(default_factory=dict)
    # The ids of the hotel's bookings that share the site's reference, and that the plan found to be others.
    namesakes: Sequence[int] = ()


@dataclass
class ImportPlan:
    """What an import would do: the new bookings, how many are already here, and changes to those."""

    reading: ParsedFile
    vocabulary: Vocabulary
    choices: ImportOptions
    # In the order in which they are booked.
    new: list[PlannedBooking] = field(default_factory=list)
    known: int = 0
    # The ids of those among them that the file has just as the last one did.
    seen_again: list[int] = field(default_factory=list)
    # Changes and cancellations, in the order in which they are applied. Only with the option `update`.
    updates: list[Update] = field(default_factory=list)
    # Rows that differ from the last file's, but not from their booking. Applying them only notes that.
    unchanging: list[Update] = field(default_factory=list)
    # Changes that are not applied: conflicts, those that do not fit and, without `update`, all of them.
    held: list[Update] = field(default_factory=list)
    # Rows that differ from a booking which a file cannot change.
    differing: list[Finding] = field(default_factory=list)

    @property
    def changed(self) -> list[Finding]:
        """A finding for each booking that the file has otherwise, and that will not be changed."""
        return [*self.differing, *(update.findings[0] for update in self.held)]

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
    known, today = known_bookings(hotel), hotel.today()
    matches = identity.match_bookings(reading.bookings, known, today)
    result = ImportPlan(reading, vocabulary, choices)
    _leave_out_erased(result, matches.like_erased, today)
    later = [*_later_rows(result, matches.matched, choices, today), *_cancellations(result, known)]
    stays = [
        one.stay for one in (*(new for new, _ in matches.new), *(rows.file_booking for rows in later)) if one
    ]
    if not (stays or later):
        return result
    first, leaving = (
        min((one.check_in for one in stays), default=today),
        max((one.check_out for one in stays), default=today),
    )
    catalogue = catalogue_for(hotel, first, leaving)
    _plan_updates(result, later, catalogue, choices)
    stays += [stay for update in result.updates for stay in _both_stays(update) if stay]
    if matches.new or result.updates:
        stock = stock_of(hotel, min(one.check_in for one in stays), max(one.check_out for one in stays))
        _simulate_updates(result, stock)
        _simulate_bookings(result, matches.new, catalogue, stock, choices, today)
        _note_namesakes(result.new, known)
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


def no_stock_problem(reason: Reason) -> Problem:
    """Return the problem of a change that the hotel has no room, dinner or space left for."""
    return Problem("", _NO_STOCK[reason])


def change_problem(reference: str, fields: list[str]) -> Problem:
    """Return the problem of a booking that is already here, but that the file now describes differently."""
    message = gettext_noop(
        "This is booking %(reference)s, but the file now differs in: %(fields)s. It was not changed."
    )
    return Problem("reference", message, reference=reference, fields=fields)


def _note_namesakes(new: Sequence[PlannedBooking], known: Sequence[ExistingBooking]) -> None:
    by_reference = defaultdict(list)
    for booking in known:
        if booking.source_reference:
            by_reference[booking.source_reference.lower()].append(booking.booking_id)
    for planned in new:
        planned.namesakes = by_reference.get(planned.file_booking.source.reference.lower(), ())


def _leave_out_erased(result: ImportPlan, pairs: Sequence[Pair], today: dt.date) -> None:
    message = gettext_noop(
        "This looks like booking %(reference)s, whose guest was erased. If not, give it a reference."
    )
    for file_booking, known in pairs:
        if file_booking.holds_stock and file_booking.stay.check_out > today:
            result.differing.append(file_booking.locate(Problem("name", message, reference=known.reference)))
        else:
            result.known += 1
            result.reading.assumptions[_ERASED].append(file_booking.rows[0])


def _later_rows(
    result: ImportPlan, pairs: Sequence[Pair], choices: ImportOptions, today: dt.date
) -> list[LaterRows]:
    """Count the bookings that are as they were, and return the rows of those that a file may change."""
    later, to_compare = [], []
    for file_booking, known in beating(pairs):
        digest, is_same = digest_of(file_booking), known.fingerprint == file_booking.fingerprint
        rows = LaterRows(
            known.booking_id, file_booking.first_row.record, file_booking.stated_status, file_booking, digest
        )
        may_update = bool(known.digest or (known.key and choices.update and known.check_out >= today))
        if known.is_erased:
            result.reading.assumptions[_ERASED].append(file_booking.rows[0])
        if known.is_erased or digest == known.digest or (is_same and not may_update):
            result.known += 1
            result.seen_again += [known.booking_id] * (digest == known.digest)
        elif may_update and rows.record.header.layout is not YADO:
            later.append(rows)
        else:
            to_compare.append((rows, known, may_update))
    for start in range(0, len(to_compare), BATCH):
        batch = to_compare[start : start + BATCH]
        stored = {one.id: one for one in exported_bookings([rows.booking_id for rows, _, _ in batch])}
        for rows, known, may_update in beating(batch):
            assert rows.file_booking
            fields = differences(rows.file_booking, stored[known.booking_id])
            fields = [name for name in fields if known.digest or not known.key or name not in _READ_SINCE]
            if not fields:
                result.known += 1
            elif may_update:
                later.append(rows)
            else:
                result.differing.append(rows.file_booking.locate(change_problem(known.reference, fields)))
    return later


def _cancellations(result: ImportPlan, known: Sequence[ExistingBooking]) -> Iterator[LaterRows]:
    """Yield the cancellations that can be read no further than their reference, if it is known."""
    by_reference = defaultdict(list)
    for booking in known if result.reading.cancellations else ():
        if booking.key and booking.old_reference:
            by_reference[booking.old_reference.casefold()].append(booking)
    for record, reference, source, status in result.reading.cancellations:
        alike = (
            one for one in by_reference[reference.casefold()] if identity.is_same_source(source, one.source)
        )
        if found := next(alike, None):
            yield LaterRows(found.booking_id, record, status, digest=status)
        else:
            result.reading.assumptions[CANCELLED_LEFT_OUT].append(record.number)


def _plan_updates(
    result: ImportPlan, later: Sequence[LaterRows], catalogue: Catalogue, choices: ImportOptions
) -> None:
    found = ImportedBooking.objects.select_related("booking__hotel").exclude(likeness="")
    for rows in beating(later):
        if as_read := rows.file_booking:
            if file_booking := _accepted(result.reading, as_read, catalogue):
                rows = replace(rows, file_booking=file_booking)
            elif as_read.holds_stock:
                continue
            else:
                rows = replace(rows, file_booking=None)
        record = found.filter(booking=rows.booking_id).first()
        update = update_for(record, rows, choices) if record else None
        fields = [change.field for change in update.changes] if update else []
        # Another program may write the same cells in another way, which shows only in the notes.
        is_resaved = (
            fields == ["notes"]
            and record
            and rows.file_booking
            and record.fingerprint == rows.file_booking.fingerprint
        )
        if not update or not (fields or update.problems) or (is_resaved and not choices.update):
            result.known += 1
            result.unchanging += [update] if update and update.version and choices.update else []
        elif not choices.update:
            update.problems, update.needs = [change_problem(update.booking.reference, fields)], "update"
            result.held.append(update)
        else:
            (result.held if update.problems else result.updates).append(update)


def _both_stays(update: Update) -> tuple[Stay, Stay | None]:
    """Return the stay that a booking has, and the one that it is to have."""
    after = update.amendment.quote.stay if update.amendment else update.sold.stay
    return update.sold.stay, None if update.ending else after


def _simulate_updates(result: ImportPlan, stock: StockSimulation) -> None:
    """Put the updates in an order in which they fit, since one may need what another gives back."""
    waiting, result.updates = sorted(result.updates, key=lambda update: not update.ending), []
    while waiting:
        refused = []
        for update in beating(waiting):
            moves_stock = update.ending or update.amendment
            if refusal := moves_stock and stock.exchange(update.booking.pk, *_both_stays(update)):
                refused.append((update, refusal))
            else:
                result.updates.append(update)
        if len(refused) == len(waiting):
            for update, refusal in refused:
                update.problems, update.needs = [no_stock_problem(refusal)], STOCK
                result.held.append(update)
            return
        waiting = [update for update, _ in refused]


def _accepted(
    reading: ParsedFile, file_booking: FileBooking, catalogue: Catalogue, *, new_on: dt.date | None = None
) -> FileBooking | None:
    """Return the booking as it would be stored. If it is invalid, tell `reading` why.

    A new one has the day that it is `new_on`, which its status must fit.
    """
    try:
        raise_if_any(file_booking.status_problems(new_on) if new_on else ())
        return accepted(file_booking, catalogue)
    except Invalid as error:
        if file_booking.holds_stock:
            reading.findings += map(file_booking.locate, error.problems)
            reading.unreadable_bookings += 1
        elif new_on:
            reading.assumptions[CANCELLED_LEFT_OUT].append(file_booking.rows[0])
        return None


def _simulate_bookings(
    result: ImportPlan,
    new: Sequence[tuple[FileBooking, str]],
    catalogue: Catalogue,
    stock: StockSimulation,
    choices: ImportOptions,
    today: dt.date,
) -> None:
    """Validate the new bookings and try them against the stock. Invalid ones go to the reading's findings."""
    reading = result.reading
    for as_read, key in beating(sorted(new, key=lambda pair: fitting.booking_order(*pair))):
        if file_booking := _accepted(reading, as_read, catalogue, new_on=today):
            if file_booking.counts_as_paid(today) and file_booking.first_row.payment in ("", Payment.DESK):
                reading.assumptions[_PAID].append(file_booking.rows[0])
            if choices.update and not file_booking.reference:
                reading.assumptions[_NO_REFERENCE].append(file_booking.rows[0])
            refusal = stock.take(file_booking, key) if file_booking.holds_stock else None
            version = version_of(file_booking, choices.saved_at)
            result.new.append(PlannedBooking(file_booking, key, version, digest_of(as_read), refusal))
    for one in result.new:
        if one.file_booking.holds_stock and not one.refusal:
            one.units = {
                step: stock.units(step, one.file_booking, one.key) for step in (Step.ROOM, Step.PARKING)
            }
