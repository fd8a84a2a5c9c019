"""A hotel's room types, menus, parking, rates and taxes as plain values, for pricing without queries."""

import datetime as dt
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from reservations.core.dates import ONE_DAY, WEEKDAYS, nights_between
from reservations.core.money import ZERO
from reservations.core.states import LineKind
from reservations.pricing.cancellation_fees import FeeTier

# The tax category of a charge that the desk adds.
EXTRA = "extra"
USUAL_CATEGORIES = (LineKind.ROOM.value, LineKind.DINNER.value, LineKind.PARKING.value, EXTRA)


@dataclass(frozen=True, kw_only=True)
class RateRule:
    """A price or restrictions for a range of nights. A setting left as None falls to lower priorities."""

    first_night: dt.date
    last_night: dt.date
    weekdays: tuple[str, ...] = ()
    price: Decimal | None = None
    min_nights: int | None = None
    closed_to_arrival: bool | None = None
    stop_sell: bool | None = None

    def covers(self, night: dt.date) -> bool:
        on_its_day = not self.weekdays or WEEKDAYS[night.weekday()] in self.weekdays
        return on_its_day and self.first_night <= night <= self.last_night

    def nights(self) -> list[dt.date]:
        span = nights_between(self.first_night, self.last_night + ONE_DAY)
        return list(filter(self.covers, span))


@dataclass(frozen=True, kw_only=True)
class RoomOffer:
    """A room type's capacity, base price and rate rules, which give each night's price and restrictions."""

    max_guests: int
    max_infants: int = 0
    price: Decimal
    per_person: bool = False
    # Added to the night's price when that many paying guests share; may be negative.
    sharing: Mapping[int, Decimal] = field(default_factory=dict)
    # Highest priority first.
    rules: Sequence[RateRule] = ()

    def _rules_on(self, night: dt.date) -> Iterator[RateRule]:
        return (rule for rule in self.rules if rule.covers(night))

    def price_on(self, night: dt.date) -> Decimal:
        return next((r.price for r in self._rules_on(night) if r.price is not None), self.price)

    def min_nights_on(self, night: dt.date) -> int:
        return next((r.min_nights for r in self._rules_on(night) if r.min_nights is not None), 1)

    def closed_to_arrival_on(self, night: dt.date) -> bool:
        settings = (rule.closed_to_arrival for rule in self._rules_on(night))
        return next((closed for closed in settings if closed is not None), False)

    def stop_sell_on(self, night: dt.date) -> bool:
        return next((r.stop_sell for r in self._rules_on(night) if r.stop_sell is not None), False)


@dataclass(frozen=True, kw_only=True)
class MenuOffer:
    """A dinner menu's price for one portion, and its sittings."""

    price: Decimal
    sittings: tuple[dt.time, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TaxTerms:
    """A tax: either a percentage of the night's charges, or an amount for each guest."""

    name: str
    percent: Decimal | None = None
    # (from this net price, this amount) for each paying guest and night, lowest first.
    bands: tuple[tuple[Decimal, Decimal], ...] = ()
    min_age: int = 0
    max_nights: int | None = None
    included: bool = False
    # Categories. With none, it applies to all.
    applies_to: tuple[str, ...] = ()

    def covers(self, category: str) -> bool:
        return category in self.applies_to if self.applies_to else bool(category)

    def amount_at(self, price: Decimal) -> Decimal:
        """Return the amount for a guest whose night costs this much. Below the first band it is nothing."""
        return next((amount for start, amount in reversed(self.bands) if price >= start), ZERO)


@dataclass(frozen=True, kw_only=True)
class TaxRule:
    """A tax and the nights on which it applies."""

    terms: TaxTerms
    first_night: dt.date = dt.date.min
    last_night: dt.date = dt.date.max


@dataclass(frozen=True, kw_only=True)
class OnlineCaps:
    """The most that one booking on the public form may have."""

    nights: int
    rooms: int
    cars: int
    extra_portions: int


@dataclass(frozen=True, kw_only=True)
class Catalogue:
    """Everything that a hotel sells, by code, with its prices and selling conditions."""

    currency: str
    room_types: Mapping[str, RoomOffer]
    menus: Mapping[str, MenuOffer]
    space_prices: Mapping[str, Decimal]
    caps: OnlineCaps
    # The percentage of an adult's price, by the oldest age that each band covers.
    child_bands: Mapping[int, Decimal] = field(default_factory=dict)
    taxes: Sequence[TaxRule] = ()
    # The categories that are not the usual one of their kind, by kind and code.
    categories: Mapping[tuple[str, str], str] = field(default_factory=dict)
    fee_tiers: tuple[FeeTier, ...] = ()
    dinner_cutoff: dt.time | None = None
    dinner_cutoff_days: int = 0

    def child_share(self, age: int) -> Decimal:
        """Return the fraction of an adult's price that a child pays: all of it, if older than every band."""
        band = min((oldest for oldest in self.child_bands if age <= oldest), default=None)
        return Decimal(1) if band is None else self.child_bands[band] / 100

    def category_of(self, kind: LineKind, code: str) -> str:
        """Return the category by which a room type, a menu or a parking type is taxed."""
        return self.categories.get((kind, code)) or kind.value

    def taxes_on(self, night: dt.date) -> list[TaxTerms]:
        return [tax.terms for tax in self.taxes if tax.first_night <= night <= tax.last_night]

    def dinner_is_closed(self, evening: dt.date, now: dt.datetime) -> bool:
        """Return whether the cut-off for ordering that evening's dinner has passed. `now` is hotel time."""
        if self.dinner_cutoff is None:
            return False
        last_day = evening - dt.timedelta(days=self.dinner_cutoff_days)
        return (now.date(), now.time()) >= (last_day, self.dinner_cutoff)
