"""What bookings hold, in a form that a test can compare at a glance."""

from dataclasses import replace

from reservations.core.db import locks
from reservations.inventory.queries import stay_of
from reservations.models import ROOMS, Block
from reservations.pricing.queries import lines_of
from tests.builders import day, stay


def rooms_on(*spans, cars=False):
    """A stay with one room for each (first, leaving), and a car beside each if asked."""
    parts = [stay(first, leaving, cars=1) for first, leaving in spans]
    whole = stay(min(first for first, _ in spans), max(leaving for _, leaving in spans))
    parking = tuple(part.parking[0] for part in parts) if cars else ()
    return replace(whole, rooms=tuple(part.rooms[0] for part in parts), parking=parking)


def seats(booking, kind=ROOMS):
    """For each line that is held, its unit on each day: [{0: "R1", 1: "R1"}]."""
    by_slot = {}
    for hold in kind.holds.objects.filter(booking=booking).select_related("unit").order_by("night", "slot"):
        by_slot.setdefault(hold.slot, {})[(hold.night - day(0)).days] = hold.unit.name
    return list(by_slot.values())


def desk_events(booking):
    """The booking's events other than the saga's own: moves, pins, check-ins and so on."""
    return booking.events.filter(operation=None)


def snapshot(booking):
    """All that a guest or a clerk could see of a booking."""
    booking.refresh_from_db()
    events = list(desk_events(booking).values_list("kind", "details"))
    return booking.status, booking.version, booking.total, stay_of(booking), lines_of(booking), events


def block(hotel, name, *days, kind=ROOMS):
    unit = kind.units.objects.get(hotel=hotel, name=name)
    with locks.hotel_locked(hotel.pk):
        reason = Block.objects.create(hotel=hotel, note="Repairs")
        kind.holds.objects.bulk_create(kind.holds(unit=unit, night=day(n), block=reason) for n in days)


def put_in(booking, name, kind=ROOMS, *, pinned=False):
    """Arranges the scene: the whole booking goes into that unit."""
    unit = kind.units.objects.get(hotel=booking.hotel, name=name)
    with locks.hotel_locked(booking.hotel_id):
        kind.holds.objects.filter(booking=booking).update(unit=unit, pinned=pinned)
    return booking


def check_in(booking):
    with locks.hotel_locked(booking.hotel_id):
        first = booking.rooms.earliest("check_in")
        booking.rooms.filter(pk=first.pk).update(state="in_house")
        booking.status = "checked_in"
        booking.save(update_fields=["status"])
    return booking
