"""How much of each stock is left, night by night."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Count, Q, Sum

from reservations.core.dates import nights_between
from reservations.core.db.prepared import Read, prepared, together
from reservations.core.states import STOCK_STEPS, Step
from reservations.core.stay import Demand, demand
from reservations.inventory import availability
from reservations.inventory.queries import stay_of
from reservations.models import UNIT_KINDS, Booking, DinnerHold, DinnerStock, Hotel, Menu


def held(step: Step, hotel_id: int, **filters: Any) -> Demand:
    """What the hotel's holds take, narrowed by comparisons on `night` or `booking`."""
    return _amounts(_held(step, hotel_id=hotel_id, **filters).rows())


def capacity(step: Step, hotel_id: int, first: dt.date, leaving: dt.date) -> Demand:
    """Has a key for every code on sale and every night, in the hotel's order."""
    return _sizes(nights_between(first, leaving), *together(*_size_reads(step, hotel_id, first, leaving)))


def left(step: Step, hotel_id: int, first: dt.date, leaving: dt.date) -> Demand:
    """Has the keys of `capacity`, zeros included."""
    holds, *size_rows = together(
        _held(step, hotel_id=hotel_id, night__gte=first, night__lt=leaving),
        *_size_reads(step, hotel_id, first, leaving),
    )
    taken, sizes = _amounts(holds), _sizes(nights_between(first, leaving), *size_rows)
    return Counter({key: max(0, size - taken[key]) for key, size in sizes.items()})


def left_by_night(
    step: Step, hotel: Hotel, first: dt.date, leaving: dt.date
) -> dict[dt.date, dict[str, int]]:
    nights: dict[dt.date, dict[str, int]] = {night: {} for night in nights_between(first, leaving)}
    for (code, night), amount in left(step, hotel.pk, first, leaving).items():
        nights[night][code] = amount
    return nights


def _amounts(rows: Iterable[tuple[str, dt.date, int]]) -> Demand:
    return Counter({(code, night): amount for code, night, amount in rows})


def _size_reads(step: Step, hotel_id: int, first: dt.date, leaving: dt.date) -> Iterator[Read]:
    yield _usual_sizes(step, hotel_id=hotel_id)
    if step == Step.DINNER:
        yield _special_evenings(hotel_id=hotel_id, first=first, leaving=leaving)


def _sizes(nights: list[dt.date], usual: list[Any], special: Iterable[Any] = ()) -> Demand:
    sizes = {(code, night): size for code, size in usual for night in nights}
    return Counter(sizes | {key: size for key, size in _amounts(special).items() if key in sizes})


@prepared
def _held(step: Step, *, hotel_id: int, **filters: Any) -> Any:
    if step == Step.DINNER:
        holds = DinnerHold.objects.filter(menu__hotel_id=hotel_id, **filters)
        return holds.values_list("menu__code", "night").annotate(Sum("portions"))
    holds = UNIT_KINDS[step].holds.objects.filter(unit__hotel_id=hotel_id, **filters)
    return holds.values_list("unit__type__code", "night").annotate(Count("id"))


@prepared
def _usual_sizes(step: Step, *, hotel_id: int) -> Any:
    if step == Step.DINNER:
        return Menu.objects.in_service().filter(hotel_id=hotel_id).values_list("code", "portions")
    types = UNIT_KINDS[step].types.objects.in_service().filter(hotel_id=hotel_id).order_by("position", "id")
    return types.values_list("code").annotate(size=Count("units", filter=Q(units__retired=False)))


@prepared
def _special_evenings(*, hotel_id: int, first: dt.date, leaving: dt.date) -> Any:
    stock = DinnerStock.objects.filter(menu__hotel_id=hotel_id, night__gte=first, night__lt=leaving)
    return stock.values_list("menu__code", "night", "portions")


def at_hand(booking: Booking) -> dict[Step, Demand]:
    """What a change need not take from stock. An upgraded room counts as its own type and as the one sold."""
    stay = stay_of(booking)
    return {
        step: availability.held(step, booking.hotel_id, booking=booking) | demand(stay, step)
        for step in STOCK_STEPS
    }
