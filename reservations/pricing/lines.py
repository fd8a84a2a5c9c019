"""Price lines and quotes: a stay's price, itemised night by night."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from reservations.core.money import ZERO
from reservations.core.states import LineKind
from reservations.core.stay import Stay
from reservations.core.stored import Codec


@dataclass(frozen=True, kw_only=True)
class Line:
    """One night's charge for a room, a menu or a car, or one night's tax or adjustment."""

    kind: LineKind
    night: dt.date
    # The code of what is sold, or the name of the tax.
    code: str = ""
    slot: int = 0
    quantity: int = 1
    unit_price: Decimal = ZERO
    # What the line adds to the total: nothing, for a tax that is included in the other lines.
    amount: Decimal = ZERO
    tax: Decimal = ZERO
    percent: Decimal | None = None
    included: bool = False


def total_of(lines: Iterable[Line]) -> Decimal:
    return sum((line.amount for line in lines), ZERO)


@dataclass(frozen=True)
class Quote:
    """A stay that passed the hotel's rules, with its price."""

    stay: Stay
    lines: tuple[Line, ...]

    @property
    def total(self) -> Decimal:
        return total_of(self.lines)


LINES = Codec(tuple[Line, ...])
