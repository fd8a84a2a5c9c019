"""Cancellation fees, by how long before arrival a booking is cancelled."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from reservations.core.dates import ONE_DAY
from reservations.core.money import ZERO, rounded
from reservations.core.stored import Codec


@dataclass(frozen=True)
class FeeTier:
    """One step of a cancellation policy: from `days_before` arrival, the fee is `percent` of the total."""

    days_before: int
    percent: Decimal

    def starts(self, check_in: dt.date) -> dt.date:
        """Return the first day on which this tier applies."""
        return check_in - dt.timedelta(days=self.days_before)


@dataclass(frozen=True)
class FeePeriod:
    """A range of days over which the cancellation fee stays the same."""

    # `first` is None for the period that has begun, and `last` for the one that does not end.
    first: dt.date | None
    last: dt.date | None
    fee: Decimal


def fee(
    tiers: Iterable[FeeTier], total: Decimal, currency: str, check_in: dt.date, today: dt.date
) -> Decimal:
    """Return the fee for cancelling today."""
    return rounded(total * _percent(tiers, check_in, today) / 100, currency)


def periods(
    tiers: Sequence[FeeTier], total: Decimal, currency: str, check_in: dt.date, today: dt.date
) -> list[FeePeriod]:
    """Return the fee for cancelling today, and from each later day on which a tier starts."""
    changes = sorted({start for tier in tiers if (start := tier.starts(check_in)) > today})
    return [
        FeePeriod(
            first, following and following - ONE_DAY, fee(tiers, total, currency, check_in, first or today)
        )
        for first, following in pairwise([None, *changes, None])
    ]


def tiers_after_moving(
    tiers: list[FeeTier], arrival: dt.date, new_arrival: dt.date, today: dt.date
) -> list[FeeTier]:
    """Return the fee tiers for a stay whose arrival date moves.

    A fee that has begun carries over, or putting a stay off would be a way to cancel it for free.
    """
    reached = _percent(tiers, arrival, today)
    if _percent(tiers, new_arrival, today) >= reached:
        return tiers
    days_left = (new_arrival - today).days
    dearer = [tier for tier in tiers if tier.percent > reached and tier.days_before < days_left]
    return [FeeTier(days_left, reached), *dearer]


def _percent(tiers: Iterable[FeeTier], check_in: dt.date, today: dt.date) -> Decimal:
    begun = [tier for tier in tiers if tier.starts(check_in) <= today]
    return min(begun, key=lambda tier: tier.days_before).percent if begun else ZERO


FEE_TIERS = Codec(list[FeeTier])
