"""What the kitchen cooks, and what has changed at short notice. No contact details and no money."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from zoneinfo import ZoneInfo

from django.db.models import Max, Prefetch, Sum
from django.db.models.functions import Now

from reservations.core import stored
from reservations.core.dates import ONE_DAY, nights_between
from reservations.core.states import HOLDING, OperationState
from reservations.models import BookedDinner, Booking, Hotel, Menu, Operation, RoomHold

# Events after which the dinners or allergies may differ from what the last operation asked for.
DESK_CHANGES = ("check_out", "no_show", "undone", "guest_corrected")


@dataclass(frozen=True)
class Party:
    guest: str
    reference: str
    rooms: list[str]
    portions: int
    adults: int
    child_ages: list[int]
    allergies: str


@dataclass(frozen=True)
class Sitting:
    menu: Menu
    time: dt.time | None
    parties: list[Party] = field(default_factory=list)

    @property
    def portions(self) -> int:
        return sum(party.portions for party in self.parties)


@dataclass(frozen=True)
class DinnerOrder:
    """One booking's dinner on one evening, as (menu, sitting, portions)."""

    meals: tuple[tuple[str, dt.time | None, int], ...] = ()
    allergies: str = ""


@dataclass(frozen=True)
class LateChange:
    at: dt.datetime
    guest: str
    reference: str
    before: DinnerOrder
    after: DinnerOrder


def sittings(hotel: Hotel, evening: dt.date) -> list[Sitting]:
    dinners = BookedDinner.objects.live().filter(menu__hotel=hotel, night=evening)
    holds = RoomHold.objects.filter(unit__hotel=hotel, night=evening).order_by("unit__position", "unit_id")
    held: defaultdict[int | None, dict[int, str]] = defaultdict(dict)
    for booking_id, slot, name in holds.values_list("booking_id", "slot", "unit__name"):
        held[booking_id][slot] = name
    found: dict[tuple[int, dt.time | None], Sitting] = {}
    ordered = dinners.order_by("menu__position", "menu_id", "sitting")
    for dinner in ordered.select_related("menu", "booking").prefetch_related("booking__rooms"):
        booking = dinner.booking
        rooms = [room for room in booking.rooms.all() if room.check_in <= evening < room.check_out]
        slots = {room.slot for room in rooms}
        party = Party(
            guest=booking.name,
            reference=booking.reference,
            rooms=[name for slot, name in held[booking.pk].items() if slot in slots],
            portions=dinner.portions,
            adults=sum(room.adults for room in rooms),
            child_ages=sorted(age for room in rooms for age in room.child_ages),
            allergies=booking.allergies,
        )
        sitting = found.setdefault((dinner.menu_id, dinner.sitting), Sitting(dinner.menu, dinner.sitting))
        sitting.parties.append(party)
    for sitting in found.values():
        sitting.parties.sort(key=lambda party: [(len(name), name) for name in party.rooms])
    return list(found.values())


def week_ahead(hotel: Hotel, first: dt.date) -> tuple[list[dt.date], dict[Menu, list[int]]]:
    evenings = nights_between(first, first + 7 * ONE_DAY)
    dinners = BookedDinner.objects.live().filter(menu__hotel=hotel, night__in=evenings)
    rows = dinners.order_by().values_list("menu_id", "night").annotate(Sum("portions"))
    sold = Counter({(menu_id, night): portions for menu_id, night, portions in rows})
    week = {menu: [sold[menu.pk, evening] for evening in evenings] for menu in hotel.menus.all()}
    return evenings, {menu: portions for menu, portions in week.items() if any(portions) or not menu.retired}


def late_since(hotel: Hotel, evening: dt.date) -> dt.datetime:
    """The start of the day before the evening, or of yesterday for an evening that is still to come."""
    return dt.datetime.combine(min(evening, hotel.today()) - ONE_DAY, dt.time(), ZoneInfo(hotel.time_zone))


def late_changes(hotel: Hotel, evening: dt.date) -> list[LateChange]:
    """Newest first. An order that came and went shows twice, since a list may have been printed between."""
    since, menus = late_since(hotel, evening), {menu.code: menu.local_name for menu in hotel.menus.all()}
    # A row that was imported as cancelled has no steps, and never ordered anything.
    succeeded = Operation.objects.filter(state=OperationState.SUCCEEDED).exclude(steps=[]).defer("lines")
    ever_ordered = succeeded.filter(
        booking__hotel=hotel,
        # This column is on the database's clock.
        booking__updated_at__gte=Now() - (hotel.now() - since),
        stay__dinners__contains=[{"date": evening.isoformat()}],
    )
    bookings = Booking.objects.filter(pk__in=ever_ordered.values("booking")).prefetch_related(
        Prefetch("operations", succeeded),
        Prefetch("dinners", BookedDinner.objects.filter(night=evening).select_related("menu")),
    )
    at_the_desk = bookings.filter(events__kind__in=DESK_CHANGES).annotate(last=Max("events__created_at"))
    desk_times = dict(at_the_desk.values_list("pk", "last"))
    changes = [
        LateChange(at, booking.name, booking.reference, before, after)
        for booking in bookings
        for (_, before), (at, after) in pairwise(_orders(booking, evening, menus, desk_times.get(booking.pk)))
        if before != after and at >= since
    ]
    return sorted(changes, key=lambda change: change.at, reverse=True)


def _orders(
    booking: Booking, evening: dt.date, menus: dict[str, str], last_at_desk: dt.datetime | None
) -> Iterator[tuple[dt.datetime, DinnerOrder]]:
    """Each state that the booking's order has been in, from none at all to the present one."""

    def order(meals: list[tuple[str, dt.time | None, int]], allergies: str) -> DinnerOrder:
        named = [(menus.get(code, code), sitting, portions) for code, sitting, portions in meals]
        return DinnerOrder(tuple(sorted(named, key=str)), allergies if meals else "")

    yield booking.created_at, DinnerOrder()
    for operation in booking.operations.all():
        dinners = stored.STAY.load(operation.stay).dinners if operation.stay else ()
        meals = [(meal.code, meal.sitting, meal.portions) for meal in dinners if meal.date == evening]
        allergies = (operation.guest or {}).get("allergies", "")
        yield operation.settled_at or operation.created_at, order(meals, allergies)
    if last_at_desk:
        current = booking.dinners.all() if booking.status in HOLDING else ()
        meals = [(dinner.menu.code, dinner.sitting, dinner.portions) for dinner in current]
        yield last_at_desk, order(meals, booking.allergies)
