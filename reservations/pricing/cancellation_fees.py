"""Cancellation fees: what it costs to cancel a stay, or to give part of it up."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

from reservations.core.dates import ONE_DAY
from reservations.core.money import ZERO, rounded
from reservations.core.stored import Codec


@dataclass(frozen=True)
class FeeTier:
    """One step of a cancellation policy: from `days_before` arrival, the fee is `percent` of the price."""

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


@dataclass(frozen=True)
class GivenUp:
    """A part of the price that a change dropped, and the share of it that is owed."""

    amount: Decimal
    percent: Decimal


@dataclass(frozen=True, kw_only=True)
class FeeState:
    """What a booking's changes have done to its fees. It is stored, so a new field needs a default."""

    # The latest last. A change that raises the price again takes these back, the latest first.
    given_up: tuple[GivenUp, ...] = ()
    # The percentage that had begun when the stay was put off, and the day on which it was.
    carried_percent: Decimal = ZERO
    carried_since: dt.date | None = None


NO_CHANGES = FeeState()


@dataclass(frozen=True, kw_only=True)
class CancellationTerms:
    """What one stay owes in fees, and what cancelling it would cost on any day."""

    # As sold. Nothing changes them.
    tiers: tuple[FeeTier, ...]
    check_in: dt.date
    # What the percentages are of: `Quote.fee_base`.
    base: Decimal
    currency: str
    state: FeeState = NO_CHANGES

    @property
    def tiers_in_force(self) -> tuple[FeeTier, ...]:
        """The tiers as sold or, for a stay that was put off, the one that carried over and those above it."""
        if self.state.carried_since is None:
            return self.tiers
        carried = FeeTier((self.check_in - self.state.carried_since).days, self.state.carried_percent)
        later = (tier for tier in self.tiers if tier.days_before < carried.days_before)
        return carried, *(tier for tier in later if tier.percent > carried.percent)

    @property
    def fee_so_far(self) -> Decimal:
        """The fee for what changes have dropped."""
        return self._fee(self.state.given_up)

    def fee_on(self, day: dt.date) -> Decimal:
        """Return the whole fee if the stay is cancelled on that day, the fee so far included."""
        return self._fee([*self.state.given_up, GivenUp(self.base, self._percent_on(day))])

    def periods(self, today: dt.date) -> list[FeePeriod]:
        """Return the fee for cancelling today, and from each later day on which a tier starts."""
        changes = sorted(
            {start for tier in self.tiers_in_force if (start := tier.starts(self.check_in)) > today}
        )
        return [
            FeePeriod(first, following and following - ONE_DAY, self.fee_on(first or today))
            for first, following in pairwise([None, *changes, None])
        ]

    def repriced(self, base: Decimal, today: dt.date, *, waive: bool = False) -> "CancellationTerms":
        """Return the terms after a change of price. Giving part up costs what cancelling that part would."""
        given_up, regained = list(self.state.given_up), base - self.base
        percent = self._percent_on(today)
        # A part that costs nothing still has to be taken back before the earlier ones are.
        if regained < 0 and ((percent and not waive) or given_up):
            given_up.append(GivenUp(-regained, ZERO if waive else percent))
        # One that cost more than cancelling now does stays, or taking it back would be a way out.
        while regained > 0 and given_up and given_up[-1].percent <= percent:
            last = given_up.pop()
            if last.amount > regained:
                given_up.append(replace(last, amount=last.amount - regained))
            regained -= last.amount
        return replace(self, base=base, state=replace(self.state, given_up=tuple(given_up)))

    def moved(self, check_in: dt.date, today: dt.date, *, by_staff: bool) -> "CancellationTerms":
        """Return the terms for another day of arrival.

        A percentage that has begun carries over, or putting a stay off would be a way to cancel it for free.
        When staff move a stay, its terms as sold count from the new arrival alone.
        """
        if check_in == self.check_in:
            return self
        reached = self._percent_on(today)
        fresh = replace(self, check_in=check_in, state=FeeState(given_up=self.state.given_up))
        if by_staff or fresh._percent_on(today) >= reached:
            return fresh
        return replace(fresh, state=replace(fresh.state, carried_percent=reached, carried_since=today))

    def waived(self) -> "CancellationTerms":
        """Return the terms with nothing owed for what has been dropped."""
        return replace(self, state=replace(self.state, given_up=()))

    def _percent_on(self, day: dt.date) -> Decimal:
        begun = [tier for tier in self.tiers_in_force if tier.starts(self.check_in) <= day]
        return min(begun, key=lambda tier: tier.days_before).percent if begun else ZERO

    def _fee(self, parts: Iterable[GivenUp]) -> Decimal:
        return rounded(sum((part.amount * part.percent / 100 for part in parts), ZERO), self.currency)


FEE_TIERS = Codec(tuple[FeeTier, ...])
FEE_STATE = Codec(FeeState)
