"""Writes a booking's own rows. The caller holds the lock."""

from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from reservations.domain.lines import Quote
from reservations.domain.movements import status_of
from reservations.domain.search import searchable
from reservations.domain.states import RoomState, Status
from reservations.domain.stay import Guest
from reservations.domain.text import fold
from reservations.models import (
    BookedCar,
    BookedDinner,
    BookedRoom,
    Booking,
    BookingEvent,
    Menu,
    PriceLine,
    RoomType,
    SpaceType,
)
from reservations.selectors.catalogue import ids_by_code


def guest_columns(guest: Guest) -> dict[str, Any]:
    text, hashes = searchable(guest.name, guest.email, guest.phone)
    return {**vars(guest), "folded_name": fold(guest.name), "search_text": text, "search_hashes": hashes}


def stay_columns(quote: Quote) -> dict[str, Any]:
    return {"check_in": quote.stay.check_in, "check_out": quote.stay.check_out, "total": quote.total}


def update(booking: Booking, **columns: Any) -> None:
    columns["updated_at"] = timezone.now()
    for name, value in columns.items():
        setattr(booking, name, value)
    booking.save(update_fields=columns)


def add_event(booking: Booking, kind: str, user: User | None = None, **details: Any) -> None:
    BookingEvent.objects.create(booking=booking, kind=kind, user=user, details=details)


def replace_stay(booking: Booking, quote: Quote) -> None:
    """Rooms that keep their slot keep their state."""
    states = dict(booking.rooms.values_list("slot", "state"))
    for rows in (booking.rooms, booking.dinners, booking.cars, booking.lines):
        rows.all().delete()
    write_lines(booking, quote, states)
    columns = stay_columns(quote)
    if booking.status == Status.CHECKED_IN:
        # Dropping the last room that was still to come can leave only rooms that have gone.
        columns["status"] = status_of(states.get(room.slot, RoomState.EXPECTED) for room in quote.stay.rooms)
    update(booking, version=booking.version + 1, **columns)


def write_lines(booking: Booking, quote: Quote, room_states: dict[int, str] | None = None) -> None:
    hotel, stay, states = booking.hotel, quote.stay, room_states or {}
    room_types = ids_by_code(RoomType, hotel)
    BookedRoom.objects.bulk_create(
        BookedRoom(
            booking=booking,
            slot=room.slot,
            type_id=room_types[room.code],
            check_in=room.check_in,
            check_out=room.check_out,
            adults=room.adults,
            child_ages=list(room.child_ages),
            state=states.get(room.slot, RoomState.EXPECTED),
        )
        for room in stay.rooms
    )
    if stay.dinners:
        menus = ids_by_code(Menu, hotel)
        BookedDinner.objects.bulk_create(
            BookedDinner(
                booking=booking,
                menu_id=menus[meal.code],
                night=meal.date,
                portions=meal.portions,
                sitting=meal.sitting,
            )
            for meal in stay.dinners
        )
    if stay.parking:
        space_types = ids_by_code(SpaceType, hotel)
        BookedCar.objects.bulk_create(
            BookedCar(
                booking=booking,
                slot=car.slot,
                type_id=space_types[car.code],
                check_in=car.check_in,
                check_out=car.check_out,
                plate=car.plate,
            )
            for car in stay.parking
        )
    PriceLine.objects.bulk_create(
        (PriceLine(booking=booking, **vars(line)) for line in quote.lines), batch_size=2000
    )
