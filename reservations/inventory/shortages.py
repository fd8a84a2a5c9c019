"""Says what is short for a stay, for a clerk who has the guest on the phone."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from reservations.core import formats
from reservations.core.states import STOCK_STEPS, Step
from reservations.core.stay import Demand, RoomClaim, Stay, demand
from reservations.inventory.availability import already_held
from reservations.inventory.room_assignment.packing import Span
from reservations.inventory.room_assignment.queries import arrange
from reservations.inventory.stock import STOCK
from reservations.models import ROOMS, Booking, Hotel, RoomHold


def within_reach(
    hotel: Hotel, first: dt.date, leaving: dt.date, booking: Booking | None
) -> dict[Step, Demand]:
    """Return what is left each night, counting what the booking being changed already holds."""
    reach = {step: STOCK[step].left(hotel.pk, first, leaving) for step in STOCK_STEPS}
    if booking:
        for step, own in already_held(booking).items():
            reach[step].update(own)
    return reach


def shortages(
    hotel: Hotel,
    stay: Stay,
    reach: dict[Step, Demand],
    names: dict[Step, dict[str, Any]],
    booking: Booking | None,
) -> Iterator[str]:
    for step in STOCK_STEPS:
        first_short: dict[str, dt.date] = {}
        for code, night in sorted(demand(stay, step) - reach[step]):
            first_short.setdefault(code, night)
        for code, night in first_short.items():
            values = {"name": names[step][code], "left": reach[step][code, night], "date": formats.day(night)}
            if values["left"]:
                yield _("%(name)s: only %(left)s left on %(date)s.") % values
            else:
                yield _("%(name)s: none left on %(date)s.") % values
    for room in stay.rooms:
        if room.unit and (hold := _in_the_way(hotel, room, booking)):
            values = {"room": room.unit, "date": formats.day(hold.night)}
            if hold.booking:
                values |= {"guest": hold.booking.name, "reference": hold.booking.reference}
                yield _("%(guest)s (%(reference)s) has room %(room)s on %(date)s.") % values
            else:
                yield _("Room %(room)s is out of order on %(date)s.") % values


def _in_the_way(hotel: Hotel, room: RoomClaim, booking: Booking | None) -> RoomHold | None:
    """Return the hold on a room that was asked for by name, unless its stay can be moved."""
    holds = RoomHold.objects.filter(
        unit__hotel=hotel, unit__name=room.unit, night__gte=room.check_in, night__lt=room.check_out
    )
    if booking:
        holds = holds.exclude(booking=booking, slot=room.slot)
    hold = holds.select_related("unit", "booking").order_by("-pinned", "night").first()
    if hold is None:
        return None
    wanted = Span("wanted", room.check_in.toordinal(), room.check_out.toordinal(), hold.unit_id, True)
    return None if arrange(ROOMS, hold.unit.type_id, [wanted], hotel.today()) else hold
