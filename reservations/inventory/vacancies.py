"""What a guest could have on given dates."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from reservations.core.dates import nights_between
from reservations.core.states import STOCK_STEPS, Step
from reservations.core.stay import Demand, Stay, demand
from reservations.inventory import availability
from reservations.inventory.room_assignment.queries import most_that_fit
from reservations.models import UNIT_KINDS, Booking, Hotel, RoomType, SpaceType


@dataclass(frozen=True)
class Vacancies:
    """Counts what the booking being changed already holds as vacant."""

    check_in: dt.date
    check_out: dt.date
    nightly: dict[Step, Demand]
    # Rooms and spaces for the whole stay, by code.
    whole_stay: dict[Step, Counter[str]]

    def short_of(self, stay: Stay) -> list[Step]:
        """The parts of the stay that would be refused if it were asked for now."""
        return [step for step in STOCK_STEPS if not self._cover(stay, step)]

    def _cover(self, stay: Stay, step: Step) -> bool:
        if not demand(stay, step) <= self.nightly[step]:
            return False
        if step == Step.DINNER:
            return True
        dates = self.check_in, self.check_out
        wanted = Counter(one.code for one in stay.claims(step) if (one.check_in, one.check_out) == dates)
        return wanted <= self.whole_stay[step]


def vacancies(
    hotel: Hotel, check_in: dt.date, check_out: dt.date, amending: Booking | None = None
) -> Vacancies:
    nightly = {step: availability.left(step, hotel.pk, check_in, check_out) for step in STOCK_STEPS}
    whole_stay: dict[Step, Counter[str]] = {}
    at_hand = availability.at_hand(amending) if amending else {}
    for step in STOCK_STEPS:
        own = at_hand.get(step, Counter())
        nightly[step].update(own)
        if step == Step.DINNER:
            continue
        types = list(UNIT_KINDS[step].types.objects.in_service().filter(hotel=hotel))
        counts = on_every_night(nightly[step], types, check_in, check_out)
        # Placement would take the booking's own holds for another's, so for those types the count stands.
        held_codes = {code for code, night in own if check_in <= night < check_out}
        fresh = [one for one in types if one.code not in held_codes]
        whole_stay[step] = Counter({**counts, **placeable(hotel, step, fresh, counts, check_in, check_out)})
    return Vacancies(check_in, check_out, nightly, whole_stay)


def on_every_night(
    left: Demand, types: Iterable[RoomType | SpaceType], check_in: dt.date, check_out: dt.date
) -> Counter[str]:
    """An upper bound: the same room may not be free throughout."""
    nights = nights_between(check_in, check_out)
    return Counter({one.code: min(left[one.code, night] for night in nights) for one in types})


def placeable(
    hotel: Hotel,
    step: Step,
    types: Iterable[RoomType | SpaceType],
    bounds: Counter[str],
    check_in: dt.date,
    check_out: dt.date,
) -> Counter[str]:
    """How many of each a booking would really get, up to its bound and the cap on an online booking."""
    cap = hotel.online_max_rooms if step == Step.ROOM else hotel.online_max_cars
    found: Counter[str] = Counter()
    for one in types:
        most = min(cap, bounds[one.code])
        found[one.code] = most and most_that_fit(
            UNIT_KINDS[step], one.pk, check_in, check_out, most, hotel.today()
        )
    return found
