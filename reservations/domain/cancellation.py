"""What cancelling costs."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from reservations.domain.money import ZERO, rounded


@dataclass(frozen=True)
class FeeTier:
    """Cancelling this many days before arrival, or later, costs this share of the total."""

    days_before: int
    percent: Decimal

    def starts(self, check_in: dt.date) -> dt.date:
        return check_in - dt.timedelta(days=self.days_before)


def fee(
    tiers: Iterable[FeeTier], total: Decimal, currency: str, check_in: dt.date, today: dt.date
) -> Decimal:
    return rounded(total * _percent(tiers, check_in, today) / 100, currency)


def after_moving(
    tiers: list[FeeTier], arrival: dt.date, new_arrival: dt.date, today: dt.date
) -> list[FeeTier]:
    """A fee that has begun carries over, or putting a stay off would be a way to cancel it for free."""
    reached = _percent(tiers, arrival, today)
    if _percent(tiers, new_arrival, today) >= reached:
        return tiers
    days_left = (new_arrival - today).days
    dearer = [tier for tier in tiers if tier.percent > reached and tier.days_before < days_left]
    return [FeeTier(days_left, reached), *dearer]


def _percent(tiers: Iterable[FeeTier], check_in: dt.date, today: dt.date) -> Decimal:
    begun = [tier for tier in tiers if tier.starts(check_in) <= today]
    return min(begun, key=lambda tier: tier.days_before).percent if begun else ZERO
