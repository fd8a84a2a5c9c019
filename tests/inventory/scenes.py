"""Stays in known rooms, and a clerk's view of them."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal
from zoneinfo import ZoneInfo

import time_machine

from reservations.frontdesk import room_moves
from reservations.models import ROOMS, Room, RoomType
from tests.builders import GUEST, book, day, stay
from tests.holdings import put_in


def add_type(hotel, code, *names, max_guests=4):
    room_type = RoomType.objects.create(
        hotel=hotel, code=code, name=code.title(), max_guests=max_guests, price=Decimal(30000)
    )
    Room.objects.bulk_create(Room(hotel=hotel, type=room_type, name=name) for name in names)


def guest_in(hotel, room, first=0, leaving=2, *, name="Aiko Sato", pinned=False, **options):
    booking = book(hotel, stay(first, leaving, room=room, **options), guest=replace(GUEST, name=name))
    assert booking.status == "confirmed"
    return put_in(booking, room, pinned=pinned)


def unit(hotel, name, kind=ROOMS):
    return kind.units.objects.get(hotel=hotel, name=name)


def seen(booking, kind=ROOMS):
    booking.refresh_from_db()
    return room_moves.StayAsShown(
        kind, booking, 1, room_moves.assignment_of(kind, booking, 1).unit.pk, booking.version
    )


def on_day(offset, hour=12):
    return time_machine.travel(
        dt.datetime.combine(day(offset), dt.time(hour), ZoneInfo("Asia/Tokyo")).astimezone(dt.UTC)
    )
