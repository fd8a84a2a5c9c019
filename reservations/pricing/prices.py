"""The price calculation. Whatever an amendment keeps, it keeps at the price it was sold for."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from reservations.core.dates import nights_between
from reservations.core.money import ZERO, rounded, rounded_together
from reservations.core.states import LineKind
from reservations.core.stay import RoomClaim, Stay
from reservations.pricing.catalogue import Catalogue
from reservations.pricing.lines import Line, Quote, total_of
from reservations.pricing.taxes import TaxesByNight, tax_lines, terms_as_sold


def price(
    stay: Stay, catalogue: Catalogue, sold: Quote | None = None, agreed: Decimal | None = None
) -> Quote:
    """Price a stay's rooms, dinners, parking and taxes, night by night.

    For an amendment, `sold` is the booking as it is now. `agreed` is a total that staff promised.
    """
    sold_lines = sold.lines if sold else ()
    kept = _SoldLines(sold_lines)
    charges = [
        *_room_lines(stay, catalogue, kept, sold.stay.rooms if sold else ()),
        *_dinner_lines(stay, catalogue, kept),
        *_parking_lines(stay, catalogue, kept),
    ]
    sold_taxes = terms_as_sold(sold_lines)
    taxes = {
        night: sold_taxes.get(night, catalogue.taxes_on(night))
        for night in nights_between(stay.check_in, stay.check_out)
    }
    if agreed is None:
        lines = [*charges, *tax_lines(stay, charges, taxes, catalogue.currency)]
        return Quote(stay, (*lines, *_kept_adjustments(sold_lines, _by_night(lines))))
    return Quote(stay, _lines_for_agreed_total(agreed, stay, charges, taxes, catalogue.currency))


def _by_night(lines: Sequence[Line]) -> dict[dt.date, Decimal]:
    totals: defaultdict[dt.date, Decimal] = defaultdict(Decimal)
    for line in lines:
        totals[line.night] += line.amount
    return totals


def _kept_adjustments(sold: Sequence[Line], totals: dict[dt.date, Decimal]) -> Iterator[Line]:
    """Yield the sold adjustments of the nights that remain. None takes off more than its night now costs."""
    for line in sold:
        if line.kind == LineKind.ADJUSTMENT and line.night in totals:
            yield replace(line, amount=max(line.amount, -totals[line.night]))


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
    stay: Stay, catalogue: Catalogue, kept: _SoldLines, sold_rooms: Sequence[RoomClaim]
) -> Iterator[Line]:
    sold_by_slot = {room.slot: room for room in sold_rooms}
    nights = [(room, night) for room in stay.rooms for night in room.nights]
    old_lines = kept.take_for(LineKind.ROOM, [(room.slot, room.code, night) for room, night in nights])
    for (room, night), old in zip(nights, old_lines, strict=True):
        if old and sold_by_slot[old.slot].party == room.party:
            yield replace(old, slot=room.slot)
            continue
        rate = old.unit_price if old else catalogue.room_types[room.code].price_on(night)
        amount = _night_price(rate, room, catalogue)
        if old:
            # Only a change of party moves a kept night's price, and at the rate it was sold for.
            amount = max(ZERO, old.amount + amount - _night_price(rate, sold_by_slot[old.slot], catalogue))
        yield Line(
            kind=LineKind.ROOM, night=night, code=room.code, slot=room.slot, unit_price=rate, amount=amount
        )


def _night_price(rate: Decimal, room: RoomClaim, catalogue: Catalogue) -> Decimal:
    """Return one night's price for a room's party, with the sharing supplement and children's shares."""
    offer = catalogue.room_types[room.code]
    shares = [Decimal(1)] * room.adults + [
        share for age in room.child_ages if (share := catalogue.child_share(age))
    ]
    each = max(ZERO, rate + offer.sharing.get(len(shares), ZERO))
    if not offer.per_person:
        return each
    return sum((rounded(each * share, catalogue.currency) for share in shares), ZERO)


def _dinner_lines(stay: Stay, catalogue: Catalogue, kept: _SoldLines) -> Iterator[Line]:
    for (code, evening), portions in stay.portions().items():
        for old in kept.take_all(LineKind.DINNER, code, evening):
            if count := min(portions, old.quantity):
                amount = rounded(old.amount * count / old.quantity, catalogue.currency)
                yield replace(old, quantity=count, amount=amount)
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


def _lines_for_agreed_total(
    agreed: Decimal, stay: Stay, charges: list[Line], taxes: TaxesByNight, currency: str
) -> tuple[Line, ...]:
    """Spread an agreed total over the rooms, so that taxes and each night's revenue follow it.

    Dinner and parking keep their prices, unless the total does not even cover them.
    """

    def with_taxes(lines: list[Line]) -> list[Line]:
        return [*lines, *tax_lines(stay, lines, taxes, currency)]

    rooms = [line for line in charges if line.kind == LineKind.ROOM]
    extras = [line for line in charges if line.kind != LineKind.ROOM]
    free_rooms = [replace(line, amount=ZERO) for line in rooms]
    if total_of(with_taxes(free_rooms + extras)) <= agreed:
        flexible, fixed = rooms, extras
    else:
        flexible, fixed = charges, []
    floor = total_of(with_taxes([replace(line, amount=ZERO) for line in flexible] + fixed))
    weights = [line.amount for line in flexible] if total_of(flexible) else [Decimal(1)] * len(flexible)
    taxed_weight = sum(
        weight * (1 + sum((tax.percent or ZERO for tax in taxes[line.night] if not tax.included), ZERO) / 100)
        for weight, line in zip(weights, flexible, strict=True)
    )
    amounts = rounded_together(
        [weight * max(ZERO, agreed - floor) / taxed_weight for weight in weights], currency
    )
    spread = [replace(line, amount=amount) for line, amount in zip(flexible, amounts, strict=True)]
    lines = with_taxes(spread + fixed)
    if remainder := agreed - total_of(lines):
        # It may be as large as the taxes on a free stay, so each night bears its own share.
        shares = _by_night(lines) if total_of(lines) else {rooms[0].night: Decimal(1)}
        whole = sum(shares.values())
        parts = rounded_together([remainder * share / whole for share in shares.values()], currency)
        lines += [
            Line(kind=LineKind.ADJUSTMENT, night=night, amount=part)
            for night, part in zip(shares, parts, strict=True)
            if part
        ]
    return tuple(lines)
