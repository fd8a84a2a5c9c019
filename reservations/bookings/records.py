"""Writes a booking's own rows. The caller holds the hotel's lock."""

import datetime as dt
from collections.abc import Collection, Mapping
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from reservations.core import stored
from reservations.core.db.saving import save_fields
from reservations.core.states import HOLDING, BookingStatus, RoomState, status_of
from reservations.core.stay import Claim, Guest, Stay
from reservations.core.text import fold
from reservations.events import services as events
from reservations.guests.search import searchable
from reservations.inventory.queries import ids_by_code, stay_of
from reservations.models import (
    BookedCar,
    BookedDinner,
    BookedRoom,
    Booking,
    EventKind,
    Menu,
    Operation,
    PriceLine,
    RoomType,
    SpaceType,
)
from reservations.pricing.lines import Quote


def guest_columns(guest: Guest) -> dict[str, Any]:
    text, hashes = searchable(guest.name, guest.email, guest.phone)
    return {**vars(guest), "folded_name": fold(guest.name), "search_text": text, "search_hashes": hashes}


def stay_columns(quote: Quote) -> dict[str, Any]:
    return {"check_in": quote.stay.check_in, "check_out": quote.stay.check_out, "total": quote.total}


def update(booking: Booking, **columns: Any) -> None:
    """Save these columns, and mark the booking as changed."""
    save_fields(booking, updated_at=timezone.now(), **columns)


def log_change(
    kind: EventKind,
    booking: Booking,
    user: User | None = None,
    details: Mapping[str, Any] | None = None,
    *,
    stay: Stay | None = None,
    held_before: Collection[dt.date] = (),
    operation: Operation | None = None,
) -> None:
    """Log a change to the booking's stay, status or guest, with the dinners and allergies that it leaves.

    Pass the booking's `stay` if it is at hand, and `held_before` if the change may have given up nights.
    """
    dinners = (stay or stay_of(booking)).dinners if booking.status in HOLDING else ()
    order = {"dinners": stored.DINNERS.dump(dinners), "allergies": booking.allergies if dinners else ""}
    nights = [*booking.nights, *held_before]
    events.record(kind, booking, nights, user, {**(details or {}), **order}, operation=operation)


def replace_stay(booking: Booking, quote: Quote) -> None:
    """Replace the booking's rooms, dinners, cars and price. A room that keeps its slot keeps its state."""
    states = dict(booking.rooms.values_list("slot", "state"))
    for rows in (booking.rooms, booking.dinners, booking.cars, booking.lines):
        rows.all().delete()
    write_lines(booking, quote, states)
    columns = stay_columns(quote)
    if booking.status == BookingStatus.CHECKED_IN:
        # Dropping the last room that was still to come can leave only rooms that have gone.
        columns["status"] = status_of(states.get(room.slot, RoomState.EXPECTED) for room in quote.stay.rooms)
    update(booking, version=booking.version + 1, **columns)


def write_lines(booking: Booking, quote: Quote, room_states: dict[int, str] | None = None) -> None:
    stay, states = quote.stay, room_states or {}
    room_types, menus, space_types = ids_by_code(booking.hotel, RoomType, Menu, SpaceType)

    def placed(claim: Claim) -> dict[str, Any]:
        return {
            "booking": booking,
            "slot": claim.slot,
            "check_in": claim.check_in,
            "check_out": claim.check_out,
        }

    rooms = (
        BookedRoom(
            type_id=room_types[room.code],
            adults=room.adults,
            child_ages=list(room.child_ages),
            state=states.get(room.slot, RoomState.EXPECTED),
            **placed(room),
        )
        for room in stay.rooms
    )
    dinners = (
        BookedDinner(
            booking=booking,
            menu_id=menus[meal.code],
            night=meal.date,
            portions=meal.portions,
            sitting=meal.sitting,
        )
        for meal in stay.dinners
    )
    cars = (BookedCar(type_id=space_types[car.code], plate=car.plate, **placed(car)) for car in stay.parking)
    BookedRoom.objects.bulk_create(rooms)
    BookedDinner.objects.bulk_create(dinners)
    BookedCar.objects.bulk_create(cars)
    PriceLine.objects.bulk_create(PriceLine(booking=booking, **vars(line)) for line in quote.lines)
