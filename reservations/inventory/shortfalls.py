"""What a booking was sold and does not hold, since a booking site's sale cannot be refused.

A shortfall is not stored: it is the booking's lines less its holds. Whatever frees stock fills them before
it commits, so a booking that is short has each night as it comes free, and nobody else is ever offered it.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from reservations.core.dates import ONE_DAY, nights_between, runs
from reservations.core.db.saving import save_fields
from reservations.core.errors import Refused
from reservations.core.states import EXPECTED, HOLDING, BookingStatus, OperationKind, RoomState, Step
from reservations.core.stay import Demand, Dinner, Stay
from reservations.events import services as events
from reservations.inventory import repairs
from reservations.inventory.queries import slots_held, stay_of
from reservations.inventory.room_assignment import services as room_assignment
from reservations.inventory.room_assignment.queries import free_units, must_stay_put
from reservations.inventory.stock import STOCK
from reservations.inventory.tape_chart import first_movable_night
from reservations.models import UNIT_KINDS, Booking, EventKind, Hotel, UnitKind
from reservations.models.bookings import BookingQuerySet


@dataclass(frozen=True, kw_only=True)
class Shortfall:
    """A room or a car with no one unit for its nights to come, or the portions that evenings lack."""

    step: Step
    # Those on which it has nothing. There may be none, if it only has to change unit.
    nights: tuple[dt.date, ...]
    # The room type, menu or parking type.
    offer: Any
    portions: int = 0
    # The `BookedRoom` or `BookedCar`.
    line: Any = None
    # The name, first night and day of leaving of each unit that it has meanwhile.
    units: tuple[tuple[str, dt.date, dt.date], ...] = ()

    @property
    def slot(self) -> int:
        return int(self.line.slot) if self.line else 0


def short_bookings(hotel: Hotel) -> BookingQuerySet:
    """Return the bookings that may have a shortfall, in the order in which they are served."""
    found = hotel.bookings.filter(short_since__isnull=False, status__in=HOLDING)
    still_matters = Q(check_out__gte=hotel.today()) | Q(status=BookingStatus.OVERBOOKED)
    return found.filter(still_matters).order_by("short_since", "id")


def of_booking(booking: Booking) -> list[Shortfall]:
    """Return what the booking lacks from tonight on, rooms first."""
    if not (booking.short_since and booking.status in HOLDING):
        return []
    menus, today = {menu.code: menu for menu in booking.hotel.menus.all()}, booking.hotel.today()
    evenings: defaultdict[tuple[str, int], list[dt.date]] = defaultdict(list)
    for (code, night), portions in sorted(_missing_portions(booking).items()):
        if night >= today:
            evenings[code, portions].append(night)
    dinners = [
        Shortfall(step=Step.DINNER, nights=tuple(nights), offer=menus[code], portions=portions)
        for (code, portions), nights in evenings.items()
    ]
    return [*(one for kind in UNIT_KINDS.values() for one in _of_lines(kind, booking)), *dinners]


def less_shortfall(booking: Booking, stay: Stay, step: Step) -> Stay:
    """Return a requested stay without what the booking is already short of, which a change need not find."""
    if not booking.short_since:
        return stay
    if step == Step.DINNER:
        portions = (stay.portions() - _missing_portions(booking)).items()
        dinners = (Dinner(code=code, date=night, portions=count) for (code, night), count in portions)
        return replace(stay, dinners=tuple(dinners))
    missing = _missing_nights(UNIT_KINDS[step], booking)
    claims: Any = tuple(
        replace(claim, check_in=first, check_out=leaving)
        for claim in stay.claims(step)
        for first, leaving in runs([night for night in claim.nights if (claim.slot, night) not in missing])
    )
    return replace(stay, rooms=claims) if step == Step.ROOM else replace(stay, parking=claims)


def begin(booking: Booking) -> None:
    """Give a booking that has just been oversold whatever there is, and log it if that is not all."""
    save_fields(booking, short_since=booking.short_since or timezone.now())
    fill(booking.hotel, changed=booking, is_news=False)
    if lacking := of_booking(booking):
        steps = sorted({one.step for one in lacking})
        events.record(EventKind.OVERSOLD, booking, booking.nights, details={"steps": steps})


def fill(hotel: Hotel, changed: Booking | None = None, *, is_news: bool = True) -> None:
    """Give whatever is free to the bookings that are short, and set their status. Hold the hotel's lock.

    `changed` is the caller's own booking, which is kept up to date.
    """
    found = [changed if changed and one == changed else one for one in short_bookings(hotel)]
    if changed and changed not in found and changed.short_since and changed.status in HOLDING:
        found.append(changed)
    for booking in found:
        running = booking.running_operation()
        if not (running and running.kind == OperationKind.CANCEL):
            _fill(booking, is_news or booking is not changed)


def fill_freed(changed: Booking, nights: Collection[dt.date], *steps: Step) -> None:
    """Like `fill`, after a booking gave up nothing but these steps' stock on these nights.

    Filling costs some twenty queries for each booking that is short, so it first asks whether any may gain.
    """
    found = list(short_bookings(changed.hotel))
    if (
        changed.short_since
        or any(one.check_in <= night < one.check_out for one in found for night in nights)
        or (found and any(_may_be_split(step, found, changed.hotel) for step in steps if step in UNIT_KINDS))
    ):
        fill(changed.hotel, changed)


def _may_be_split(step: Step, bookings: list[Booking], hotel: Hotel) -> bool:
    """Say whether one has all its nights to come, so that moves on other nights might give it one unit."""
    ids, today = [booking.pk for booking in bookings], hotel.today()
    held = STOCK[step].held_by_booking(ids)
    return any(
        all(night < today for _, night in sold - held[pk])
        for pk, sold in STOCK[step].sold_by_booking(ids).items()
    )


def _fill(booking: Booking, is_news: bool) -> None:
    lacked = of_booking(booking)
    # Every line gets its chance of one unit before any takes odd nights.
    for seat in (_seat_in_one_unit, _take_free_nights):
        for one in lacked:
            if one.line:
                seat(UNIT_KINDS[one.step], booking, one.line)
    _take_free_portions(booking)
    lacking = of_booking(booking)
    rooms = {one.slot for one in lacking if one.step == Step.ROOM}
    found = [one.slot for one in lacked if one.step == Step.ROOM and one.slot not in rooms]
    if found and is_news:
        events.record(EventKind.ROOM_FOUND, booking, booking.nights, details={"slots": found})
    elif lacking != lacked:
        events.record(EventKind.RESERVED, booking, booking.nights)
    status = booking.status
    if status in EXPECTED:
        status = BookingStatus.OVERBOOKED if rooms else BookingStatus.CONFIRMED
    # A night that passed with no room stays missing, and the mark tells the audit why.
    is_short = (
        lacking
        or _missing_portions(booking)
        or any(_missing_nights(kind, booking) for kind in UNIT_KINDS.values())
    )
    if status != booking.status or not is_short:
        since = booking.short_since if is_short else None
        save_fields(booking, status=status, short_since=since, updated_at=timezone.now())


def _of_lines(kind: UnitKind, booking: Booking) -> Iterator[Shortfall]:
    today = booking.hotel.today()
    for line in kind.lines.objects.filter(booking=booking).select_related("type"):
        held, state = _holds(kind, line), getattr(line, "state", None)
        never_had_one = state == RoomState.EXPECTED and not held
        first = first_movable_night(line, today) or (line.check_in if never_had_one else None)
        if first is None:
            continue
        missing = sorted(set(nights_between(first, line.check_out)) - {hold.night for hold in held})
        # Last night counts too, so that the desk still hears of a change of room on the day itself.
        since = first - ONE_DAY if state == RoomState.IN_HOUSE else first
        units = tuple(
            (name, *run)
            for name, holds in groupby((one for one in held if one.night >= since), lambda one: one.unit.name)
            for run in runs([hold.night for hold in holds])
        )
        if missing or len(units) > 1:
            yield Shortfall(step=kind.step, nights=tuple(missing), offer=line.type, line=line, units=units)


def _seat_in_one_unit(kind: UnitKind, booking: Booking, line: Any) -> None:
    """Give a line one unit for its nights to come, moving others if need be, or else change nothing."""
    first, held = first_movable_night(line, booking.hotel.today()), _holds(kind, line)
    if first is None:
        return
    to_come = kind.holds.objects.filter(pk__in=[hold.pk for hold in held if hold.night >= first])
    if held and must_stay_put(kind, booking, held):
        home = next((hold for hold in reversed(held) if hold.night <= first), held[0]).unit
        at_home = {hold.night for hold in held if hold.unit == home}
        with suppress(Refused), transaction.atomic():
            repairs.release(kind, to_come.exclude(unit=home), booking.hotel)
            for run in runs(sorted(set(nights_between(first, line.check_out)) - at_home)):
                room_assignment.take_run(kind, booking, line.slot, home.type_id, *run, home.pk)
        return
    # One that was upgraded keeps that type if it can.
    for type_id in dict.fromkeys([*(hold.unit.type_id for hold in held), line.type_id]):
        with suppress(Refused), transaction.atomic():
            to_come.delete()
            room_assignment.take_run(kind, booking, line.slot, type_id, first, line.check_out)
            return


def _take_free_nights(kind: UnitKind, booking: Booking, line: Any) -> None:
    """Hold each night that is free in any unit of the type, so that it is still there when the rest is."""
    first = first_movable_night(line, booking.hotel.today()) or line.check_out
    units = {hold.night: hold.unit_id for hold in _holds(kind, line)}
    left = STOCK[kind.step].left(booking.hotel_id, first, line.check_out)
    for night in nights_between(first, line.check_out):
        if night not in units and left[line.type.code, night]:
            free = free_units(kind, line.type_id, night, night + ONE_DAY)
            if unit := free.filter(pk=units.get(night - ONE_DAY)).first() or free.first():
                kind.holds.objects.create(booking=booking, slot=line.slot, night=night, unit=unit)
                units[night] = unit.pk


def _take_free_portions(booking: Booking) -> None:
    stock, first = STOCK[Step.DINNER], booking.check_in
    if free := _missing_portions(booking) & stock.left(booking.hotel_id, first, booking.check_out):
        portions = (stock.held(booking.hotel_id, booking=booking) + free).items()
        dinners = tuple(Dinner(code=code, date=night, portions=count) for (code, night), count in portions)
        stock.take(booking, Stay(check_in=first, check_out=booking.check_out, rooms=(), dinners=dinners))


def _holds(kind: UnitKind, line: Any) -> list[Any]:
    holds = kind.holds.objects.between(line.check_in, line.check_out).select_related("unit")
    return list(holds.filter(booking=line.booking_id, slot=line.slot).order_by("night"))


def _missing_nights(kind: UnitKind, booking: Booking) -> set[tuple[int, dt.date]]:
    sold = room_assignment.slot_nights(kind, [stay_of(booking)])
    return sold - set(slots_held(kind, booking=booking).rows())


def _missing_portions(booking: Booking) -> Demand:
    stock = STOCK[Step.DINNER]
    return stock.sold_by_booking([booking.pk])[booking.pk] - stock.held(booking.hotel_id, booking=booking)
