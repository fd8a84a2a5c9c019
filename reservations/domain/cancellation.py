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
    begun = [tier for tier in tiers if tier.starts(check_in) <= today]
    percent = min(begun, key=lambda tier: tier.days_before).percent if begun else ZERO
    return rounded(total * percent / 100, currency)
