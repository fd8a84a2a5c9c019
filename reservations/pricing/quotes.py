"""Quotes: a stay validated, checked against the selling rules and priced. Stores nothing."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Max

from reservations.core.db.prepared import rows_of
from reservations.core.errors import Problem, gettext_noop, raise_if_any
from reservations.core.money import is_price
from reservations.core.states import Channel
from reservations.core.stay import Stay
from reservations.inventory.slots import assign_slots
from reservations.models import UNIT_KINDS, Booking, Hotel
from reservations.pricing import prices, restrictions
from reservations.pricing.catalogue import Catalogue
from reservations.pricing.lines import Quote
from reservations.pricing.queries import as_sold, catalogue_for
from reservations.pricing.validation import date_problems, validated


@dataclass(frozen=True, kw_only=True)
class StaffOverrides:
    """Exceptions that staff and imports may ask for, and guests may not. None of them overrides stock."""

    agreed_total: Decimal | None = None
    override_rules: bool = False


NO_OVERRIDES = StaffOverrides()


def quote(
    hotel: Hotel,
    stay: Stay,
    channel: Channel,
    *,
    amending: Booking | None = None,
    overrides: StaffOverrides = NO_OVERRIDES,
    catalogue: Catalogue | None = None,
) -> Quote:
    """Validate and price a stay, or raise Invalid if the hotel would not take the request.

    It does not check availability. Pass a `catalogue` that covers the stay to price many stays with one read.
    """
    raise_if_any(date_problems(stay.check_in, stay.check_out))
    catalogue = catalogue or catalogue_for(hotel, stay.check_in, stay.check_out)
    sold = as_sold(amending) if amending else None
    before = sold.stay if sold else None
    stay = validated(stay, catalogue, before)
    raise_if_any(_unknown_units(hotel, stay))
    stay = assign_slots(stay, before, _first_free_slot(amending) if amending else 1)
    raise_if_any(_overfull_rooms(amending, stay) if amending else ())
    raise_if_any(_sale_problems(hotel, stay, before, catalogue, channel, overrides))
    return prices.price(stay, catalogue, sold, overrides.agreed_total)


def first_open_night(hotel: Hotel, channel: Channel) -> dt.date:
    """Return the earliest night that this channel can sell."""
    # After midnight the desk still sells the night that is under way.
    return hotel.today() - dt.timedelta(days=channel == Channel.DESK)


def _sale_problems(
    hotel: Hotel,
    stay: Stay,
    before: Stay | None,
    catalogue: Catalogue,
    channel: Channel,
    overrides: StaffOverrides,
) -> Iterator[Problem]:
    agreed = overrides.agreed_total
    if agreed is not None and not is_price(agreed, hotel.currency):
        yield Problem("total", gettext_noop("This is not a price in %(currency)s."), currency=hotel.currency)
    if before:
        yield from restrictions.arrival_problems(stay, before)
    if channel == Channel.IMPORT:
        return
    yield from restrictions.calendar_problems(stay, before, first_open_night(hotel, channel))
    if not overrides.override_rules:
        yield from restrictions.rule_problems(stay, before, catalogue, hotel.now())
    if channel == Channel.WEB:
        yield from restrictions.cap_problems(stay, before, catalogue)


def _unknown_units(hotel: Hotel, stay: Stay) -> Iterator[Problem]:
    for kind, path in zip(UNIT_KINDS.values(), ("rooms.{}.room", "parking.{}.space"), strict=True):
        for index, claim in enumerate(stay.claims(kind.step)):
            named = {"hotel": hotel, "name": claim.unit, "type__code": claim.code, "retired": False}
            if claim.unit and not rows_of(kind.units, **named).rows():
                message = gettext_noop("There is no %(name)s of this type.")
                yield Problem(path.format(index), message, name=claim.unit)


def _overfull_rooms(booking: Booking, stay: Stay) -> Iterator[Problem]:
    """Yield a problem for each party too large for the room that it has been moved to.

    Staff may have moved a party into a room that sleeps fewer than the type it was sold.
    """
    holds = booking.room_holds.filter(night__gte=booking.hotel.today())
    held = list(holds.values_list("slot", "unit__type__code", "unit__type__max_guests").distinct())
    for index, room in enumerate(stay.rooms):
        for slot, code, most in held:
            if slot == room.slot and code != room.code and room.adults + len(room.child_ages) > most:
                message = gettext_noop("This room sleeps at most %(most)s.")
                yield Problem(f"rooms.{index}.adults", message, most=most)


def _first_free_slot(booking: Booking) -> int:
    """Return the slot number after the highest that the booking uses.

    Holds count too: a dead letter may still hold a slot that no line has.
    """
    tables = [table for kind in UNIT_KINDS.values() for table in (kind.lines, kind.holds)]
    return 1 + max(
        int(t.objects.filter(booking=booking).aggregate(last=Max("slot"))["last"] or 0) for t in tables
    )
