"""Tax lines for a stay's charges."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from reservations.core.money import ZERO, rounded_together
from reservations.core.states import LineKind
from reservations.core.stay import Stay
from reservations.pricing.catalogue import TaxTerms
from reservations.pricing.lines import Line

TaxesByNight = Mapping[dt.date, Sequence[TaxTerms]]


def terms_as_sold(lines: Iterable[Line]) -> TaxesByNight:
    """Return the taxes that each night was sold with, which is an empty list where there were none."""
    sold: dict[dt.date, list[TaxTerms]] = {}
    for line in lines:
        taxes = sold.setdefault(line.night, [])
        if line.kind == LineKind.TAX:
            taxes.append(
                TaxTerms(
                    name=line.code,
                    percent=line.percent,
                    per_adult_night=line.unit_price,
                    included=line.included,
                )
            )
    return sold


def tax_lines(stay: Stay, charges: Iterable[Line], taxes: TaxesByNight, currency: str) -> list[Line]:
    """Return one line for each tax and night. A tax is rounded once for the stay, not once a night."""
    charged: defaultdict[dt.date, Decimal] = defaultdict(Decimal)
    for line in charges:
        charged[line.night] += line.amount
    adults: Counter[dt.date] = Counter()
    for room in stay.rooms:
        adults.update(dict.fromkeys(room.nights, room.adults))

    exact: defaultdict[TaxTerms, list[tuple[dt.date, Decimal]]] = defaultdict(list)
    for night in sorted(charged):
        for tax in taxes[night]:
            exact[tax].append((night, _due(tax, taxes[night], charged[night], adults[night])))

    return [
        Line(
            kind=LineKind.TAX,
            night=night,
            code=tax.name,
            quantity=adults[night] if tax.percent is None else 1,
            unit_price=tax.per_adult_night,
            amount=ZERO if tax.included else due,
            tax=due,
            percent=tax.percent,
            included=tax.included,
        )
        for tax, nights in exact.items()
        for (night, _), due in zip(
            nights, rounded_together([due for _, due in nights], currency), strict=True
        )
    ]


def _due(tax: TaxTerms, all_taxes: Sequence[TaxTerms], charged: Decimal, adults: int) -> Decimal:
    """Return one night's tax, unrounded."""
    if tax.percent is None:
        return tax.per_adult_night * adults
    inside = sum(other.percent or ZERO for other in all_taxes if other.included) if tax.included else 0
    return charged * tax.percent / (100 + inside)
