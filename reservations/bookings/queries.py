"""A booking's rows, read back as the domain's values."""

import datetime as dt
from collections import Counter
from dataclasses import fields
from decimal import Decimal
from typing import Any

from django.db.models import Exists, F, Model, OuterRef, Q
from django.db.models.functions import Lower

from reservations.core import stored
from reservations.core.db.prepared import instance_of, prepared, rows_of, together
from reservations.core.states import Channel, RoomState, State, Status, Step
from reservations.core.stay import Dinner, Guest, ParkingClaim, RoomClaim, Stay
from reservations.models import (
    ROOMS,
    SPACES,
    BookedCar,
    BookedDinner,
    BookedRoom,
    Booking,
    DinnerHold,
    Operation,
    UnitKind,
)
from reservations.pricing import cancellation_fees
from reservations.pricing.lines import Line, LineKind, Quote


def guest_of(booking: Booking) -> Guest:
    return Guest(**{field.name: getattr(booking, field.name) for field in fields(Guest)})


def stay_of(booking: Booking) -> Stay:
    rooms, dinners, cars = together(
        _sold(BookedRoom, "type", booking=booking),
        _sold(BookedDinner, "menu", booking=booking),
        _sold(BookedCar, "type", booking=booking),
    )
    return Stay(
        check_in=booking.check_in,
        check_out=booking.check_out,
        rooms=tuple(
            RoomClaim(
                code=room.code,
                check_in=room.check_in,
                check_out=room.check_out,
                slot=room.slot,
                adults=room.adults,
                child_ages=tuple(room.child_ages),
                arrived=room.state != RoomState.EXPECTED,
                departed=room.state == RoomState.DEPARTED,
            )
            for room in rooms
        ),
        dinners=tuple(
            Dinner(code=dinner.code, date=dinner.night, portions=dinner.portions, sitting=dinner.sitting)
            for dinner in dinners
        ),
        parking=tuple(
            ParkingClaim(
                code=car.code,
                check_in=car.check_in,
                check_out=car.check_out,
                slot=car.slot,
                plate=car.plate,
            )
            for car in cars
        ),
    )


def lines_of(booking: Booking) -> tuple[Line, ...]:
    rows = booking.lines.values(*(field.name for field in fields(Line)))
    return tuple(Line(**{**row, "kind": LineKind(row["kind"])}) for row in rows)


def as_sold(booking: Booking) -> Quote:
    return Quote(stay_of(booking), lines_of(booking))


def as_requested(operation: Operation) -> Quote:
    """What a booking or an amendment asked for, at the price it was quoted."""
    return Quote(stored.STAY.load(operation.stay), stored.LINES.load(operation.lines))


def latest_operation(booking: Booking) -> Operation:
    return booking.operations.latest("id")


def running_operation(booking: Booking) -> Operation | None:
    rows = rows_of(Operation, "kind", "phase", "stay", booking=booking, state=State.RUNNING).rows()
    return instance_of(Operation, rows[0]) if rows else None


def unit_names(booking: Booking, kind: UnitKind) -> dict[int, str]:
    """The room or space that each slot holds; after a move in mid-stay, the later one."""
    night = OuterRef("night")
    sold = kind.lines.objects.filter(
        booking=booking, slot=OuterRef("slot"), check_in__lte=night, check_out__gt=night
    )
    holds = (
        kind.holds.objects.filter(Exists(sold), booking=booking).order_by("slot", "-night").distinct("slot")
    )
    return dict(holds.values_list("slot", "unit__name"))


def fee_if_cancelled_now(booking: Booking) -> Decimal:
    tiers = stored.FEE_TIERS.load(booking.fee_tiers)
    return cancellation_fees.fee(
        tiers, booking.total, booking.currency, booking.check_in, booking.hotel.today()
    )


def fee_tiers_if_moved(
    booking: Booking, check_in: dt.date, channel: Channel
) -> list[cancellation_fees.FeeTier]:
    """The terms after an amendment. Staff who move a stay give it a fresh start."""
    tiers = stored.FEE_TIERS.load(booking.fee_tiers)
    if channel == Channel.DESK:
        return tiers
    return cancellation_fees.after_moving(tiers, booking.check_in, check_in, booking.hotel.today())


def find_lookalike(booking: Booking) -> int | None:
    """The id of a live booking for the same person on any of the same nights."""
    rows = _lookalikes(
        hotel_id=booking.hotel_id,
        name=booking.folded_name,
        email=booking.email.lower() or None,
        first=booking.check_in,
        leaving=booking.check_out,
    ).rows()
    return rows[0].pk if rows else None


def holdings(booking: Booking) -> dict[Step, Counter[Any]]:
    """Rooms and spaces by slot and night, and portions by menu and evening."""
    rooms, spaces, dinners = together(
        slots_held(ROOMS, booking=booking), slots_held(SPACES, booking=booking), _portions(booking=booking)
    )
    return {
        Step.ROOM: Counter(rooms),
        Step.PARKING: Counter(spaces),
        Step.DINNER: Counter({(code, night): portions for code, night, portions in dinners}),
    }


@prepared
def with_reference(*, reference: str) -> Any:
    return Booking.objects.filter(reference=reference).values_list("pk")


@prepared
def slots_held(kind: UnitKind, *, booking: Booking) -> Any:
    return kind.holds.objects.filter(booking=booking).values_list("slot", "night")


@prepared
def _sold(table: type[Model], offer: str, *, booking: Booking) -> Any:
    """Each row also has the `code` of what it sells."""
    rows = table._default_manager.filter(booking=booking).annotate(code=F(f"{offer}__code"))
    return rows.values_list("code", *(field.attname for field in table._meta.concrete_fields))


@prepared
def _portions(*, booking: Booking) -> Any:
    return DinnerHold.objects.filter(booking=booking).values_list("menu__code", "night", "portions")


@prepared
def _lookalikes(*, hotel_id: int, name: str, email: str | None, first: dt.date, leaving: dt.date) -> Any:
    found = Booking.objects.alias(lower_email=Lower("email")).filter(
        Q(folded_name=name) | Q(lower_email=email),
        hotel_id=hotel_id,
        status__in=[Status.PENDING, Status.CONFIRMED, Status.CHECKED_IN],
        check_in__lt=leaving,
        check_out__gt=first,
    )
    return found.values_list("pk")[:1]
