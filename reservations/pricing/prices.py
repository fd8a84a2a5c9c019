"""Prices a stay. Whatever an amendment keeps, it keeps at the price that it was sold for."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from reservations.core.money import ZERO, rounded
from reservations.core.states import LineKind
from reservations.core.stay import Stay
from reservations.pricing import agreed_prices
from reservations.pricing.catalogue import Catalogue
from reservations.pricing.closed_nights import as_corrected, last_nights, posted
from reservations.pricing.lines import Adjustment, Line, Quote
from reservations.pricing.taxes import with_taxes

SOLD_KINDS = (LineKind.ROOM, LineKind.DINNER, LineKind.PARKING)


def price(
    stay: Stay,
    catalogue: Catalogue,
    sold: Quote | None = None,
    agreed: Decimal | None = None,
    *,
    today: dt.date = dt.date.min,
    correcting: bool = False,
) -> Quote:
    """Price a new stay, or a change to the one that was `sold`. `agreed` is a total that staff promised.

    The nights of `sold` before `today` are closed. A new party starts tonight, unless staff are `correcting`
    a mistake.
    """
    stored = sold.lines if sold else ()
    before, closed = as_corrected(stored), _closed(stored, today)
    kept = _SoldLines(before)
    rooms = _room_lines(stay, catalogue, kept, before, dt.date.min if correcting else today)
    sales = [*rooms, *_dinner_lines(stay, catalogue, kept), *_parking_lines(stay, catalogue, kept)]
    charges = _categorised(sales, catalogue, today)
    if agreed is not None and not closed:
        lines = agreed_prices.spread(agreed, charges, catalogue)
    else:
        adjustments = agreed_prices.kept_adjustments(before, charges, catalogue.currency)
        lines = with_taxes([*charges, *adjustments], catalogue, closed)
        lines += agreed_prices.kept_remainders(before, lines)
        if agreed is not None:
            lines = agreed_prices.adjusted(agreed, lines, catalogue, closed, today)
    return Quote(
        stay, posted(agreed_prices.never_negative(lines, today), stored, today) if sold else tuple(lines)
    )


def retaxed(stored: Sequence[Line], catalogue: Catalogue, today: dt.date) -> tuple[Line, ...]:
    """Return a booking's lines with the taxes that now apply to tonight and later nights."""
    return _rebilled(_categorised(as_corrected(stored), catalogue, today), stored, catalogue, today)


def with_exemptions(
    stored: Sequence[Line], slot: int, ages: Iterable[int], catalogue: Catalogue, today: dt.date
) -> tuple[Line, ...]:
    """Return a booking's lines with just these guests of one room exempt from the taxes per guest."""
    exempt = tuple(ages)
    lines = [
        replace(line, exempt=_among(exempt, line.party))
        if (line.kind, line.slot) == (LineKind.ROOM, slot)
        else line
        for line in as_corrected(stored)
    ]
    return _rebilled(lines, stored, catalogue, today)


def with_unused_nights_charged(remaining: Quote, sold: Quote, catalogue: Catalogue, today: dt.date) -> Quote:
    """Charge today for all that a shortened stay gave up, but for its taxes per guest."""
    unused: defaultdict[str, Decimal] = defaultdict(Decimal)
    for sign, quote in ((1, sold), (-1, remaining)):
        for line in quote.lines:
            # A line with no category is a tax, or offsets one.
            unused[line.category] += sign * line.amount if line.category else ZERO
    charge = Line(kind=LineKind.ADJUSTMENT, night=today, code=Adjustment.UNUSED_NIGHTS)
    charges = [
        replace(charge, category=category, amount=amount) for category, amount in unused.items() if amount
    ]
    return replace(
        remaining, lines=_rebilled([*as_corrected(remaining.lines), *charges], sold.lines, catalogue, today)
    )


def _rebilled(
    lines: Sequence[Line], stored: Sequence[Line], catalogue: Catalogue, today: dt.date
) -> tuple[Line, ...]:
    taxed = with_taxes(lines, catalogue, _closed(stored, today))
    return posted(agreed_prices.never_negative(taxed, today), stored, today)


def _closed(stored: Sequence[Line], today: dt.date) -> list[Line]:
    return [line for line in as_corrected(stored) if line.night < today]


def _categorised(lines: Iterable[Line], catalogue: Catalogue, today: dt.date) -> list[Line]:
    """Give what is sold its present category, except on a closed night where it has one."""
    return [
        replace(line, category=catalogue.category_of(line.kind, line.code))
        if line.kind in SOLD_KINDS and (line.night >= today or not line.category)
        else line
        for line in lines
    ]


class _SoldLines:
    """The price lines of the booking being amended. The new stay can take each over once."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._left: defaultdict[tuple[LineKind, str, dt.date], list[Line]] = defaultdict(list)
        for line in lines:
            self._left[line.kind, line.code, line.night].append(line)

    def take_all(self, kind: LineKind, code: str, night: dt.date) -> list[Line]:
        return self._left.pop((kind, code, night), [])

    def take_for(self, kind: LineKind, wanted: Sequence[tuple[int, str, dt.date]]) -> list[Line | None]:
        """Take an old line for each (slot, code, night): its own, or else one that another slot gave up."""
        own = [self._take(kind, code, night, slot) for slot, code, night in wanted]
        pairs = zip(own, wanted, strict=True)
        return [line or self._take(kind, code, night, None) for line, (_, code, night) in pairs]

    def _take(self, kind: LineKind, code: str, night: dt.date, slot: int | None) -> Line | None:
        lines = self._left[kind, code, night]
        index = next((index for index, line in enumerate(lines) if slot in (None, line.slot)), None)
        return None if index is None else lines.pop(index)


def _room_lines(
    stay: Stay, catalogue: Catalogue, kept: _SoldLines, sold: Sequence[Line], party_from: dt.date
) -> Iterator[Line]:
    exempt = {slot: line.exempt for slot, line in last_nights(sold).items()}
    nights = [(room, night) for room in stay.rooms for night in room.nights]
    old_lines = kept.take_for(LineKind.ROOM, [(room.slot, room.code, night) for room, night in nights])
    for (room, night), old in zip(nights, old_lines, strict=True):
        if old and (old.party == room.ages or night < party_from):
            yield replace(old, slot=room.slot)
            continue
        rate = old.unit_price if old else catalogue.room_types[room.code].price_on(night)
        amount = list_price = _night_price(rate, room.code, room.ages, catalogue)
        if old and (was := _night_price(rate, room.code, old.party, catalogue)):
            # Only a change of party moves a kept night's price: at the rate, and the discount, that it had.
            amount = rounded(list_price * old.amount / was, catalogue.currency)
        yield Line(
            kind=LineKind.ROOM,
            night=night,
            code=room.code,
            slot=room.slot,
            unit_price=rate,
            amount=amount,
            discount=list_price - amount if old and old.discount else ZERO,
            party=room.ages,
            exempt=_among(exempt.get(room.slot, ()), room.ages),
        )


def _among(ages: Iterable[int], party: Iterable[int]) -> tuple[int, ...]:
    return tuple((Counter(party) & Counter(ages)).elements())


def _night_price(rate: Decimal, code: str, party: Sequence[int], catalogue: Catalogue) -> Decimal:
    """Return the list price of a room for one night at this rate, for these guests."""
    offer = catalogue.room_types[code]
    shares = [share for age in party if (share := catalogue.child_share(age))]
    each = max(ZERO, rate + offer.sharing.get(len(shares), ZERO))
    if not offer.per_person:
        return each
    return sum((rounded(each * share, catalogue.currency) for share in shares), ZERO)


def _dinner_lines(stay: Stay, catalogue: Catalogue, kept: _SoldLines) -> Iterator[Line]:
    for (code, evening), portions in stay.portions().items():
        for old in kept.take_all(LineKind.DINNER, code, evening):
            if count := min(portions, old.quantity):
                amount = rounded(old.amount * count / old.quantity, catalogue.currency)
                discount = rounded(old.discount * count / old.quantity, catalogue.currency)
                yield replace(old, quantity=count, amount=amount, discount=discount)
                portions -= count
        if portions:
            each = catalogue.menus[code].price
            yield Line(
                kind=LineKind.DINNER,
                night=evening,
                code=code,
                quantity=portions,
                unit_price=each,
                amount=each * portions,
            )


def _parking_lines(stay: Stay, catalogue: Catalogue, kept: _SoldLines) -> Iterator[Line]:
    wanted = [(car.slot, car.code, night) for car in stay.parking for night in car.nights]
    for (slot, code, night), old in zip(wanted, kept.take_for(LineKind.PARKING, wanted), strict=True):
        if old:
            yield replace(old, slot=slot)
        else:
            each = catalogue.space_prices[code]
            yield Line(kind=LineKind.PARKING, night=night, code=code, slot=slot, unit_price=each, amount=each)
