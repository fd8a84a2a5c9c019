"""Availability search: the rooms that a party can book on its dates, or on nearby ones. Stores nothing."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from reservations.core.errors import Invalid, Problem, raise_if_any
from reservations.core.states import Channel, Step
from reservations.core.stay import RoomClaim, Stay
from reservations.inventory.room_assignment.queries import on_every_night, placeable
from reservations.inventory.stock import STOCK
from reservations.models import ROOMS, Hotel, RoomType
from reservations.pricing import quotes, restrictions
from reservations.pricing.lines import Quote
from reservations.pricing.queries import catalogue_for
from reservations.pricing.validation import date_problems

NEARBY_DAYS = 60
MOST_SUGGESTIONS = 3
# Dates with enough rooms by count can still fail room assignment, which costs queries. Try only this many.
MOST_DATES_PLACED = 10


@dataclass(frozen=True, kw_only=True)
class AvailabilitySearch:
    """The dates, party and number of rooms that a guest searches for."""

    check_in: dt.date
    check_out: dt.date
    adults: int
    child_ages: tuple[int, ...] = ()
    rooms: int = 1

    def stay(self) -> Stay:
        """Return a stay with the party spread evenly over rooms that have no type yet, the fullest first."""
        rooms = [
            RoomClaim(
                code="",
                check_in=self.check_in,
                check_out=self.check_out,
                adults=len(range(number, self.adults, self.rooms)),
                child_ages=self.child_ages[(number - self.adults) % self.rooms :: self.rooms],
            )
            for number in range(self.rooms)
        ]
        return Stay(check_in=self.check_in, check_out=self.check_out, rooms=tuple(rooms))


@dataclass(frozen=True)
class RoomOption:
    """One room type in the search results, with how many are left and the price."""

    room_type: RoomType
    left: int = 0
    # None if it cannot be booked. Of several rooms, some may be of other types.
    quote: Quote | None = None
    # The selling rule that stops it being booked, if one does.
    problem: Problem | None = None


class RoomFinder:
    """One availability search, which reads the stock and the prices around its dates once.

    Creating it raises Invalid if the dates or the size of the search rule out every room type.
    """

    def __init__(self, hotel: Hotel, room_types: Sequence[RoomType], search: AvailabilitySearch) -> None:
        raise_if_any(date_problems(search.check_in, search.check_out))
        self.hotel, self.room_types, self.search = hotel, room_types, search
        margin = dt.timedelta(days=NEARBY_DAYS)
        window = search.check_in - margin, search.check_out + margin
        self.catalogue = catalogue_for(hotel, *window)
        raise_if_any(self._general_problems(search))
        self.left = STOCK[Step.ROOM].left(hotel.pk, *window)

    def offers(self) -> list[RoomOption]:
        """Return an option for each room type on the dates searched, bookable or not."""
        return self._offers(self.search, self._placeable(self.search))

    def nearest(self) -> list[Quote]:
        """Return the cheapest stay of the same length on each of the nearest open dates, by date."""
        candidates = (
            moved for moved in self._nearby_searches() if self._cheapest(moved, self._vacant_by_count(moved))
        )
        placed = (self._cheapest(one, self._placeable(one)) for one in islice(candidates, MOST_DATES_PLACED))
        return sorted(islice(filter(None, placed), MOST_SUGGESTIONS), key=lambda found: found.stay.check_in)

    def _nearby_searches(self) -> Iterator[AvailabilitySearch]:
        """Yield the search shifted to other dates that are on sale, the nearest first."""
        search = self.search
        for days in range(1, NEARBY_DAYS + 1):
            for shift in (dt.timedelta(days=days), dt.timedelta(days=-days)):
                moved = replace(search, check_in=search.check_in + shift, check_out=search.check_out + shift)
                if not any(self._general_problems(moved)):
                    yield moved

    def _general_problems(self, search: AvailabilitySearch) -> Iterator[Problem]:
        stay = search.stay()
        yield from restrictions.calendar_problems(
            stay, None, quotes.first_night_on_sale(self.hotel, Channel.WEB)
        )
        yield from restrictions.cap_problems(stay, None, self.catalogue)

    def _vacant_by_count(self, search: AvailabilitySearch) -> Counter[str]:
        return on_every_night(self.left, self.room_types, search.check_in, search.check_out)

    def _placeable(self, search: AvailabilitySearch) -> Counter[str]:
        return placeable(
            self.hotel,
            ROOMS,
            self.room_types,
            self._vacant_by_count(search),
            search.check_in,
            search.check_out,
        )

    def _cheapest(self, search: AvailabilitySearch, vacant: Counter[str]) -> Quote | None:
        found = (offer.quote for offer in self._offers(search, vacant) if offer.quote)
        return min(found, key=lambda quote: quote.total, default=None)

    def _offers(self, search: AvailabilitySearch, vacant: Counter[str]) -> list[RoomOption]:
        stay = search.stay()
        problems = {one.code: self._problem(stay, one) for one in self.room_types if vacant[one.code]}
        on_sale = Counter({code: vacant[code] for code, problem in problems.items() if not problem})
        offers = []
        for one in self.room_types:
            filled = self._with_room_types(stay, one, on_sale) if on_sale[one.code] else None
            offers.append(
                RoomOption(
                    one, vacant[one.code], self._quote(filled) if filled else None, problems.get(one.code)
                )
            )
        return offers

    def _problem(self, stay: Stay, room_type: RoomType) -> Problem | None:
        """Return what stops the smallest of the parties from booking this room type, if anything."""
        try:
            self._quote(replace(stay, rooms=(replace(stay.rooms[-1], code=room_type.code),)))
        except Invalid as refusal:
            return refusal.problems[0]
        return None

    def _with_room_types(self, stay: Stay, preferred: RoomType, on_sale: Counter[str]) -> Stay | None:
        """Give each room of the stay a type: the preferred one, or else the cheapest that fits.

        Larger parties choose first, so this returns None only when no mix of types would do.
        """
        order = sorted(self.room_types, key=lambda one: (one != preferred, one.price))
        vacant, rooms = on_sale.copy(), []
        for room in stay.rooms:
            code = next(
                (one.code for one in order if vacant[one.code] and one.sleeps(room.adults, room.child_ages)),
                None,
            )
            if code is None:
                return None
            vacant[code] -= 1
            rooms.append(replace(room, code=code))
        return replace(stay, rooms=tuple(rooms))

    def _quote(self, stay: Stay) -> Quote:
        return quotes.quote(self.hotel, stay, Channel.WEB, catalogue=self.catalogue)
