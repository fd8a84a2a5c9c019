"""The reports' columns, grouped as the page shows them. A download has all of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from django.utils.translation import gettext as _

from reservations.core import formats
from reservations.core.money import rounded
from reservations.core.states import SOLD_OUT
from reservations.models import Hotel, labels
from reservations.models.folio import METHODS
from reservations.reports.figures import Figures


class Unit(Enum):
    COUNT = 1
    PERCENT = 2
    MONEY = 3


@dataclass(frozen=True)
class Column:
    title: str
    read: Callable[[Figures], Decimal | None]
    unit: Unit = Unit.MONEY
    charted: bool = False

    def value(self, figures: Figures) -> Decimal | None:
        value = self.read(figures)
        if value is None or self.unit == Unit.PERCENT:
            return value
        return rounded(value, figures.currency) if self.unit == Unit.MONEY else round(value, 0)

    def text(self, figures: Figures) -> str:
        value = self.value(figures)
        if value is None:
            return "–"
        if self.unit == Unit.MONEY:
            return formats.money(value, figures.currency)
        return f"{value}%" if self.unit == Unit.PERCENT else f"{value:,}"


@dataclass(frozen=True)
class Topic:
    title: str
    note: str
    # The first is the headline. Those that are charted are stacked, so they share a unit.
    columns: list[Column]


def topics(hotel: Hotel, total: Figures) -> Iterator[Topic]:
    yield Topic(
        _("Occupancy"),
        _("Rooms sold, of those that were in service and not out of order."),
        [
            Column(_("Occupancy"), lambda figures: figures.occupancy, Unit.PERCENT, charted=True),
            _count(_("Rooms sold"), "sold"),
            Column(_("Rooms available"), lambda figures: figures.available, Unit.COUNT),
            _count(_("Out of order"), "out_of_order"),
        ],
    )
    yield Topic(
        _("Revenue"),
        _("Without tax, on the night that it is for."),
        [
            Column(_("Revenue"), lambda figures: figures.revenue),
            _series(_("Rooms"), "room"),
            _series(_("Dinner"), "dinner"),
            _series(_("Parking"), "parking"),
            _series(_("Extra charges"), "extras"),
            Column(_("Fees"), lambda f: f.of("cancelled_fees") + f.of("no_show_fees"), charted=True),
        ],
    )
    yield Topic(
        _("Average daily rate"),
        _("Room revenue for each room sold."),
        [Column(_("Average daily rate"), lambda figures: figures.average_daily_rate, charted=True)],
    )
    yield Topic(
        _("Revenue per available room"),
        _("Room revenue for each room that could have been sold."),
        [Column(_("Revenue per available room"), lambda f: f.revenue_per_available_room, charted=True)],
    )
    reasons = {reason.value: labels.REASONS[reason] for reason in SOLD_OUT.values()}
    yield Topic(
        _("Demand turned away"),
        _("By day of arrival. Retries count once. If the guest booked after all, only the full part counts."),
        [
            Column(_("Revenue turned away"), lambda figures: figures.of("lost")),
            *(_series(str(label), "lost", reason) for reason, label in reasons.items()),
            *(
                _count(_("Requests: %(reason)s") % {"reason": label}, "turned_away", reason)
                for reason, label in reasons.items()
            ),
        ],
    )
    yield Topic(
        _("Payments"),
        _("Less refunds, on the day that they were recorded."),
        [
            Column(_("Payments"), lambda figures: figures.of("paid")),
            *(_series(str(label), "paid", method) for method, label in METHODS.items()),
            Column(_("Refunds deducted"), lambda figures: figures.of("refunded")),
        ],
    )
    tax_names = {tax.name: tax.local_name for tax in hotel.taxes.all()}
    yield Topic(
        _("Tax collected"),
        _("Included in prices or added to them, on the night that it is for."),
        [
            Column(_("Tax collected"), lambda figures: figures.of("tax")),
            *(_series(tax_names.get(name, name), "tax", name) for name in total.parts("tax")),
        ],
    )
    yield Topic(
        _("Cancellations and no-shows"),
        _("By the day that they were to arrive."),
        [
            _count(_("Cancellations"), "cancelled", charted=True),
            _count(_("No-shows"), "no_show", charted=True),
            Column(_("Cancellation fees"), lambda figures: figures.of("cancelled_fees")),
            Column(_("No-show fees"), lambda figures: figures.of("no_show_fees")),
        ],
    )


def _series(title: str, name: str, part: str | None = None) -> Column:
    return Column(title, lambda figures: figures.of(name, part), charted=True)


def _count(title: str, name: str, part: str | None = None, *, charted: bool = False) -> Column:
    return Column(title, lambda figures: figures.of(name, part), Unit.COUNT, charted)
