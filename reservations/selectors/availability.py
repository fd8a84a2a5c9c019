"""How much of each stock is left, night by night."""

import datetime as dt
from collections import Counter
from typing import Any

from django.db.models import Count, Q, Sum

from reservations.domain.states import Step
from reservations.domain.stay import Demand, nights_between
from reservations.models import UNIT_KINDS, DinnerHold, DinnerStock, Hotel, Menu


def held(step: Step, hotel_id: int, **filters: Any) -> Demand:
    """What the hotel's holds take, narrowed by filters on `night` or `booking`."""
    if step == Step.DINNER:
        holds = DinnerHold.objects.filter(menu__hotel_id=hotel_id, **filters)
        rows = holds.values_list("menu__code", "night").annotate(Sum("portions"))
    else:
        holds = UNIT_KINDS[step].holds.objects.filter(unit__hotel_id=hotel_id, **filters)
        rows = holds.values_list("unit__type__code", "night").annotate(Count("id"))
    return Counter({(code, night): amount for code, night, amount in rows})


def capacity(step: Step, hotel_id: int, first: dt.date, leaving: dt.date) -> Demand:
    """Has a key for every code on sale and every night, in the hotel's order."""
    nights = nights_between(first, leaving)
    if step != Step.DINNER:
        types = (
            UNIT_KINDS[step].types.objects.filter(hotel_id=hotel_id, retired=False).order_by("position", "id")
        )
        sizes = types.values_list("code").annotate(size=Count("units", filter=Q(units__retired=False)))
        return Counter({(code, night): size for code, size in sizes for night in nights})
    menus = Menu.objects.filter(hotel_id=hotel_id, retired=False)
    usual = {
        (code, night): portions
        for code, portions in menus.values_list("code", "portions")
        for night in nights
    }
    special = DinnerStock.objects.filter(menu__in=menus, night__gte=first, night__lt=leaving)
    rows = special.values_list("menu__code", "night", "portions")
    return Counter(usual | {(code, night): portions for code, night, portions in rows})


def left(step: Step, hotel_id: int, first: dt.date, leaving: dt.date) -> Demand:
    """Has the keys of `capacity`, zeros included."""
    taken = held(step, hotel_id, night__gte=first, night__lt=leaving)
    sizes = capacity(step, hotel_id, first, leaving)
    return Counter({key: max(0, size - taken[key]) for key, size in sizes.items()})


def left_by_night(
    step: Step, hotel: Hotel, first: dt.date, leaving: dt.date
) -> dict[dt.date, dict[str, int]]:
    nights: dict[dt.date, dict[str, int]] = {night: {} for night in nights_between(first, leaving)}
    for (code, night), amount in left(step, hotel.pk, first, leaving).items():
        nights[night][code] = amount
    return nights
