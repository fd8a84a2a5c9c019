"""Stores a few bookings of a file.

Their requests, the saga's steps and the notes that they were imported are one short transaction. So a crash
leaves all of them or none, a row that does not fit leaves nothing, and guests take their turn in between.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db.models.functions import Lower

from reservations.bookings import drafts, records
from reservations.bookings.drafts import Draft
from reservations.bookings.saga import batches, outcomes
from reservations.bookings.saga.in_process import InTransactionSaga
from reservations.core.callers import Caller
from reservations.core.db import locks
from reservations.core.errors import Invalid, Problem, gettext_noop
from reservations.core.money import ZERO
from reservations.core.states import BookingStatus, Channel, RoomState, Step
from reservations.core.stay import Stay
from reservations.events import services as events
from reservations.folio import paid_elsewhere
from reservations.folio.paid_elsewhere import IMPORT_KEY, Sums, dated
from reservations.folio.posting import post_charges
from reservations.imports import payments
from reservations.imports.fitting import is_pinned
from reservations.imports.identity import is_same_source
from reservations.imports.pacing import give_way
from reservations.imports.planning import PlannedBooking
from reservations.imports.reading.file_bookings import FileBooking
from reservations.imports.versions import VERSION, FileVersion
from reservations.inventory.queries import units_on_sale
from reservations.inventory.room_history import backdate_rooms
from reservations.models import (
    UNIT_KINDS,
    BookedRoom,
    Booking,
    BookingImport,
    EventKind,
    FolioEntry,
    Hotel,
    ImportedBooking,
)
from reservations.pricing.cancellation_fees import FEE_STATE, FeeState, GivenUp
from reservations.pricing.catalogue import Catalogue
from reservations.pricing.queries import catalogue_for


class _Row(NamedTuple):
    planned: PlannedBooking
    file_booking: FileBooking
    booking: Booking
    draft: Draft


def book(
    made_by: BookingImport, batch: Sequence[PlannedBooking], *, as_planned: bool, may_wait: bool = False
) -> Mapping[str, ImportedBooking]:
    """Store all the bookings or none. Return, by key, the earlier imports of those that are here already.

    Unless `as_planned`, any unit will do. Raises Invalid, Refused or StockBusy.
    """
    hotel = made_by.hotel
    give_way(hotel)
    # One key for all rows, so that two imports take turns whatever their batches have in common.
    with locks.key_locked(hotel.pk, Channel.IMPORT):
        found = ImportedBooking.objects.filter(hotel=hotel, key__in=[planned.key for planned in batch])
        earlier = {record.key: record for record in found}
        new = [planned for planned in batch if planned.key not in earlier]
        if not new:
            return earlier
        catalogue = _catalogue(hotel, [planned.file_booking.stay for planned in new])
        rows = [_drafted(made_by, planned, as_planned, catalogue) for planned in new]
        give_way(hotel)
        drafts.store(hotel, [row.draft for row in rows])
        versions = [_version(row) for row in rows]
        ImportedBooking.objects.bulk_create(map(partial(_record, made_by), rows, versions))
        give_way(hotel)
        holding = [row for row in rows if row.file_booking.holds_stock]
        if as_planned:
            with batches.carrying_out(hotel, [row.draft.operation for row in holding]):
                give_way(hotel)
                _complete(made_by, rows, versions)
                give_way(hotel)
        else:
            with locks.hotel_locked(hotel.pk):
                for row in holding:
                    InTransactionSaga(row.draft.operation, may_wait=may_wait).run()
                    row.booking.refresh_from_db(fields=["status"])
                _complete(made_by, rows, versions)
        # Either way the hotel's lock is now held, until the commit.
        _require_still_new(hotel, new)
        _end_without_stock([row for row in rows if not row.file_booking.holds_stock])
        _unpin(holding)
        backdate_rooms(hotel, [row.booking for row in rows])
        return earlier


def _require_still_new(hotel: Hotel, new: Sequence[PlannedBooking]) -> None:
    """Raise Invalid if the site itself, or staff, have entered one of a site's bookings since the plan."""
    references = {planned.file_booking.source.reference.lower() for planned in new} - {""}
    others = hotel.bookings.filter(voided=False).exclude(channel=Channel.IMPORT)
    for booking in others.alias(theirs=Lower("source_reference")).filter(theirs__in=references):
        for planned in new:
            source = planned.file_booking.source
            if (
                source.reference.lower() == booking.source_reference.lower()
                and is_same_source(source.name, booking.source)
                and booking.pk not in planned.namesakes
            ):
                message = gettext_noop("This booking came in during the import, as %(reference)s.")
                raise Invalid(Problem("reference", message, reference=booking.reference))


def _catalogue(hotel: Hotel, stays: Sequence[Stay]) -> Catalogue:
    first, leaving = min(stay.check_in for stay in stays), max(stay.check_out for stay in stays)
    units = {
        (step, code, name)
        for step, kind in UNIT_KINDS.items()
        for code, name, _ in units_on_sale(kind, hotel=hotel).rows()
    }
    return replace(catalogue_for(hotel, first, leaving), known_units=units)


def _drafted(made_by: BookingImport, planned: PlannedBooking, as_planned: bool, catalogue: Catalogue) -> _Row:
    hotel, file_booking = made_by.hotel, planned.file_booking
    draft = drafts.draft(
        hotel,
        file_booking.guest,
        _in_units(file_booking, planned.units if as_planned else {}),
        # The row's key is free again once its import is undone, but a request's key never is.
        Caller(Channel.IMPORT, f"{planned.key} {made_by.pk}", made_by.user),
        language=hotel.language_for(file_booking.first_row.record.text("language").lower()),
        overrides=planned.version.revision.overrides,
        source=file_booking.source,
        catalogue=catalogue,
    )
    booking = draft.booking
    booking.old_reference = file_booking.reference
    booking.created_at = dated(booking, file_booking.first_row.dates.get("booked_on"))["created_at"]
    vars(booking).update(_fee_columns(file_booking))
    return _Row(planned, file_booking, booking, draft)


def _version(row: _Row) -> FileVersion:
    """Return the file's version of the booking, with the payments and charges that it comes with."""
    version = replace(row.planned.version, settled=row.file_booking.counts_as_paid(row.booking.hotel.today()))
    return replace(
        version, entered=payments.sums_of(version, row.draft.quote.lines, row.booking.cancellation_fee)
    )


def _record(made_by: BookingImport, row: _Row, version: FileVersion) -> ImportedBooking:
    return ImportedBooking(
        hotel=made_by.hotel,
        booking=row.booking,
        key=row.planned.key,
        fingerprint=row.file_booking.fingerprint,
        likeness=row.file_booking.likeness,
        made_by=made_by,
        version=VERSION.dump(version),
        digests=[row.planned.digest],
    )


def _in_units(file_booking: FileBooking, units: dict[Step, list[str]]) -> Stay:
    """Name each line's unit: the one that the plan gave it or, with no plan, the one that the file pins."""

    def placed(step: Step) -> Any:
        claims = file_booking.stay.claims(step)
        names = units.get(step) or [
            claim.unit if file_booking.holds_stock and is_pinned(step, file_booking, index, claim) else ""
            for index, claim in enumerate(claims)
        ]
        return tuple(replace(claim, unit=name) for claim, name in zip(claims, names, strict=True))

    return replace(file_booking.stay, rooms=placed(Step.ROOM), parking=placed(Step.PARKING))


def _complete(made_by: BookingImport, rows: Sequence[_Row], versions: Sequence[FileVersion]) -> None:
    """Give the bookings the file's status and money, once those that hold stock are confirmed."""
    hotel, user = made_by.hotel, made_by.user
    _bring_up_to_date(hotel, rows)
    _carry_over_money(hotel, rows, versions, user)
    # Last, so that whatever follows it in the log was done after the import.
    events.record_all(
        events.build(
            EventKind.IMPORTED,
            row.booking,
            row.booking.nights,
            user,
            {"assumed": list(row.file_booking.assumptions)},
        )
        for row in rows
    )


def _unpin(rows: Sequence[_Row]) -> None:
    # Naming a unit pins it, which is right only where the file named it. A new booking's slots count from 1.
    for step, kind in UNIT_KINDS.items():
        free = defaultdict(list)
        for row in rows:
            for index, claim in enumerate(row.file_booking.stay.claims(step)):
                if not is_pinned(step, row.file_booking, index, claim):
                    free[index + 1].append(row.booking.pk)
        for slot, ids in free.items():
            kind.holds.objects.filter(booking__in=ids, slot=slot).update(pinned=False)


def _end_without_stock(rows: Sequence[_Row]) -> None:
    by_refusal = defaultdict(list)
    for row in rows:
        was_refused = row.file_booking.stated_status == BookingStatus.REJECTED
        by_refusal[row.file_booking.refusal if was_refused else None].append(row.draft.operation)
    for refusal, operations in by_refusal.items():
        outcomes.end_without_stock(operations, refusal)


def _bring_up_to_date(hotel: Hotel, rows: Sequence[_Row]) -> None:
    today, by_state, by_status = hotel.today(), defaultdict(list), defaultdict(list)
    for row in rows:
        for slot, state in enumerate(row.file_booking.room_states(today), 1):
            if state != RoomState.EXPECTED:
                by_state[slot, state].append(row.booking.pk)
        if (status := row.file_booking.status(today)) != row.booking.status:
            by_status[status].append(row.booking)
    for (slot, state), ids in by_state.items():
        BookedRoom.objects.filter(booking__in=ids, slot=slot).update(state=state)
    for status, alike in by_status.items():
        records.update_all(alike, status=status)


def _fee_columns(file_booking: FileBooking) -> dict[str, Any]:
    fee = file_booking.amounts.get("cancellation_fee", ZERO)
    if not file_booking.holds_stock:
        return {"cancellation_fee": fee}
    # Beside a live booking, other systems give what cancelling would cost. Only our export has `room_state`.
    if not (fee and file_booking.first_row.record.text("room_state")):
        return {}
    return {
        "cancellation_fee": fee,
        "fee_state": FEE_STATE.dump(FeeState(given_up=(GivenUp(fee, Decimal(100)),))),
    }


def _carry_over_money(
    hotel: Hotel, rows: Sequence[_Row], versions: Sequence[FileVersion], user: User | None
) -> None:
    """Enter the file's payments and charges.

    They are not today's takings. Those of a stay that has begun fall on it, and others on the day of booking.
    """
    today, entries, unposted = hotel.today(), list[FolioEntry](), []
    for (_, file_booking, booking, _), version in zip(rows, versions, strict=True):
        day = booking.check_in if booking.check_in < today else file_booking.first_row.dates.get("booked_on")
        entries += paid_elsewhere.differences(booking, Sums(), version.entered, IMPORT_KEY, user, day)
        # Confirming has posted the stay and its fee.
        if version.entered.extra_charges or not file_booking.holds_stock:
            unposted.append(booking)
    paid_elsewhere.enter_all(hotel, entries)
    post_charges(*unposted, as_history=True)
