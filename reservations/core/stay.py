"""What a guest asks for. Operations store these as JSON, so a new field needs a default."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass

from reservations.core.dates import nights_between
from reservations.core.states import Step

SALE_HORIZON = dt.timedelta(days=3 * 365 + 1)

MAX_NIGHTS = 365
MAX_ROOMS = 50
MAX_CARS = 50
MAX_PORTIONS = 500
MAX_CHILD_AGE = 17

# An amount of one kind of stock, by code and night.
Demand = Counter[tuple[str, dt.date]]


@dataclass(frozen=True, kw_only=True)
class Guest:
    name: str
    email: str = ""
    phone: str = ""
    allergies: str = ""
    notes: str = ""


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One room or one space of the type `code`, for a run of nights."""

    code: str
    check_in: dt.date
    check_out: dt.date
    # Names the line within its booking, across amendments. Zero until the stay is accepted.
    slot: int = 0
    # The one room or space that will do, if staff named one.
    unit: str = ""

    @property
    def nights(self) -> list[dt.date]:
        return nights_between(self.check_in, self.check_out)


@dataclass(frozen=True, kw_only=True)
class RoomClaim(Claim):
    adults: int
    child_ages: tuple[int, ...] = ()
    arrived: bool = False
    departed: bool = False

    @property
    def party(self) -> tuple[int, tuple[int, ...]]:
        return self.adults, tuple(sorted(self.child_ages))


@dataclass(frozen=True, kw_only=True)
class ParkingClaim(Claim):
    # A request may ask for several cars on one line; an accepted stay has a line for each.
    cars: int = 1
    plate: str = ""


@dataclass(frozen=True, kw_only=True)
class Dinner:
    code: str
    date: dt.date
    portions: int
    sitting: dt.time | None = None


@dataclass(frozen=True, kw_only=True)
class Stay:
    check_in: dt.date
    check_out: dt.date
    rooms: tuple[RoomClaim, ...]
    dinners: tuple[Dinner, ...] = ()
    parking: tuple[ParkingClaim, ...] = ()

    def claims(self, step: Step) -> tuple[Claim, ...]:
        return self.rooms if step == Step.ROOM else self.parking

    def portions(self) -> Demand:
        """Portions by menu and evening, whatever the sitting."""
        portions: Demand = Counter()
        for dinner in self.dinners:
            portions[dinner.code, dinner.date] += dinner.portions
        return portions

    def steps(self) -> set[Step]:
        parts = {Step.ROOM: self.rooms, Step.DINNER: self.dinners, Step.PARKING: self.parking}
        return {step for step, lines in parts.items() if lines}


def demand(stay: Stay | None, step: Step) -> Demand:
    if stay is None:
        return Counter()
    if step == Step.DINNER:
        return stay.portions()
    return Counter((claim.code, night) for claim in stay.claims(step) for night in claim.nights)
