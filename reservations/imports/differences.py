"""Compares a booking in a file with the one that an earlier import stored."""

from collections import Counter
from dataclasses import replace

from reservations.core.states import HOLDING, BookingStatus
from reservations.core.stay import Dinner, Guest, Stay
from reservations.exports.rows import ExportedBooking
from reservations.imports.hashes import comparable_guest
from reservations.imports.reading.entries import FileBooking


def differences(entry: FileBooking, booking: ExportedBooking) -> list[str]:
    """The columns in which the file says something else than the booking."""
    said, stands = (
        _facts(entry.guest, entry.stay, entry.stated_status),
        _facts(booking.guest, booking.stay, booking.status),
    )
    found = [name for name in said if said[name] != stands[name]]
    named = {room.unit for room, part in zip(entry.stay.rooms, entry.parts, strict=True) if part.room_fixed}
    if booking.status in HOLDING and not named <= {"", *booking.room_names.values()}:
        found.append("room")
    return found + sorted(name for name, amount in entry.amounts.items() if amount != booking.amounts[name])


def _facts(guest: Guest, stay: Stay, status: BookingStatus) -> dict[str, object]:
    portions: Counter[Dinner] = Counter()
    for dinner in stay.dinners:
        portions[replace(dinner, portions=0)] += dinner.portions
    return {
        **vars(comparable_guest(guest)),
        "check_in": sorted(room.check_in for room in stay.rooms),
        "check_out": sorted(room.check_out for room in stay.rooms),
        "room_type": sorted(room.code for room in stay.rooms),
        "adults": sorted(room.adults for room in stay.rooms),
        "children": sorted(age for room in stay.rooms for age in room.child_ages),
        "menu": portions,
        "cars": sorted((car.code, car.check_in, car.check_out, car.plate.upper()) for car in stay.parking),
        "status": "live" if status in (*HOLDING, BookingStatus.PENDING) else status,
    }
