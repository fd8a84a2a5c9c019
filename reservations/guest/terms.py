"""A cancellation policy as the dates and amounts that it means for one stay."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from reservations.domain import cancellation
from reservations.domain.cancellation import FeeTier
from reservations.models import Hotel


@dataclass(frozen=True)
class Period:
    # None for the period that has begun, and for the one that does not end.
    first: dt.date | None
    last: dt.date | None
    fee: Decimal


def fee_periods(hotel: Hotel, tiers: Sequence[FeeTier], total: Decimal, check_in: dt.date) -> list[Period]:
    today = hotel.today()
    changes = sorted({start for tier in tiers if (start := tier.starts(check_in)) > today})
    return [
        Period(
            first,
            following and following - dt.timedelta(days=1),
            cancellation.fee(tiers, total, hotel.currency, check_in, first or today),
        )
        for first, following in zip([None, *changes], [*changes, None], strict=True)
    ]
