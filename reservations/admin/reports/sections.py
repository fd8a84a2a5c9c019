"""The reports' columns, grouped as the page shows them. A download has all of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum

from django.utils.translation import gettext as _

from reservations.core import formats
from reservations.core.money import rounded
from reservations.core.states import SOLD_OUT, LineKind
from reservations.folio.names import METHOD, PLAN, Names, category_name
from reservations.models import Hotel, labels
from reservations.reports.figures import Figures


class ColumnFormat(Enum):
    COUNT = 1
    PERCENT = 2
    MONEY = 3


@dataclass(frozen=True)
class ReportColumn:
    """One figure of a report: its title, how it is read and how it is written."""

    title: str
    read: Callable[[Figures], Decimal | None]
    format: ColumnFormat = ColumnFormat.MONEY
    charted: bool = False

    def value(self, figures: Figures) -> Decimal | None:
        """Return the figure, rounded as it is shown."""
        value = self.read(figures)
        if value is None or self.format == ColumnFormat.PERCENT:
            return value
        return rounded(value, figures.currency) if self.format == ColumnFormat.MONEY else round(value, 0)

    def text(self, figures: Figures) -> str:
        """Return the figure as text, or a dash if there is none."""
        value = self.value(figures)
        if value is None:
            return "–"
        if self.format == ColumnFormat.MONEY:
            return formats.money(value, figures.currency)
        return f"{value}%" if self.format == ColumnFormat.PERCENT else f"{value:,}"


@dataclass(frozen=True)
class ReportSection:
    """A group of columns that the page shows as one card."""

    title: str
    note: str
    # The first is the headline. Those that are charted are stacked, so they share a format.
    columns: list[ReportColumn]


def report_sections(hotel: Hotel, total: Figures) -> Iterator[ReportSection]:
    """Yield the sections in the page's order. `total` says which taxes, plans and so on need a column."""
    names = Names(hotel)
    yield ReportSection(
        _("Occupancy"),
        _("Rooms sold, of those that were in service and not out of order."),
        [
            ReportColumn(
                _("Occupancy"), lambda figures: figures.occupancy, ColumnFormat.PERCENT, charted=True
            ),
            _count(_("Rooms sold"), "sold"),
            ReportColumn(_("Rooms available"), lambda figures: figures.available, ColumnFormat.COUNT),
            _count(_("Out of order"), "out_of_order"),
        ],
    )
    yield ReportSection(
        _("Revenue"),
        _("Without tax, on the night that it is for."),
        [
            ReportColumn(_("Revenue"), lambda figures: figures.revenue),
            _series(_("Rooms"), "room"),
            _series(_("Dinner"), "dinner"),
            _series(_("Parking"), "parking"),
            _series(_("Extra charges"), "extras"),
            ReportColumn(_("Fees"), lambda f: f.of("cancelled_fees") + f.of("no_show_fees"), charted=True),
        ],
    )
    yield ReportSection(
        _("Average daily rate"),
        _("Room revenue for each room sold."),
        [ReportColumn(_("Average daily rate"), lambda figures: figures.average_daily_rate, charted=True)],
    )
    yield ReportSection(
        _("Revenue per available room"),
        _("Room revenue for each room that could have been sold."),
        [ReportColumn(_("Revenue per available room"), lambda f: f.revenue_per_available_room, charted=True)],
    )
    reasons = {reason.value: labels.REASONS[reason] for reason in SOLD_OUT.values()}
    yield ReportSection(
        _("Demand turned away"),
        _("By day of arrival. Retries count once. If the guest booked after all, only the full part counts."),
        [
            ReportColumn(_("Revenue turned away"), lambda figures: figures.of("lost")),
            *(_series(str(label), "lost", reason) for reason, label in reasons.items()),
            *(
                _count(_("Requests: %(reason)s") % {"reason": label}, "turned_away", reason)
                for reason, label in reasons.items()
            ),
        ],
    )
    methods = dict.fromkeys([*names.in_service(METHOD), *total.parts("paid")])
    yield ReportSection(
        _("Payments"),
        _("Less refunds, on the day that they were recorded."),
        [
            ReportColumn(_("Payments"), lambda figures: figures.of("paid")),
            *(_series(names.of(METHOD, code), "paid", code) for code in methods),
            ReportColumn(_("Refunds deducted"), lambda figures: figures.of("refunded")),
        ],
    )
    yield ReportSection(
        _("Tax collected"),
        _("Included in prices or added to them, on the night that it is for."),
        [
            ReportColumn(_("Tax collected"), lambda figures: figures.of("tax")),
            *(_series(names.of(LineKind.TAX, name), "tax", name) for name in total.parts("tax")),
        ],
    )
    yield ReportSection(
        _("Cancellations and no-shows"),
        _("On the day that they were recorded."),
        [
            _count(_("Cancellations"), "cancelled", charted=True),
            _count(_("No-shows"), "no_show", charted=True),
            ReportColumn(_("Cancellation fees"), lambda figures: figures.of("cancelled_fees")),
            ReportColumn(_("No-show fees"), lambda figures: figures.of("no_show_fees")),
        ],
    )
    yield ReportSection(
        _("Revenue by category"),
        _("By the category that it is taxed in, without tax. Fees have none."),
        [
            ReportColumn(_("Revenue without fees"), lambda figures: figures.of("category")),
            *(
                _series(_("Category: %(name)s") % {"name": category_name(name)}, "category", name)
                for name in sorted(total.parts("category"), key=_as_in_revenue)
            ),
        ],
    )
    codes = sorted({*total.parts("plan"), *total.parts("sold")})
    if any(codes):
        plans = {code: {"name": names.of(PLAN, code) or _("No plan")} for code in codes}
        yield ReportSection(
            _("Revenue by plan"),
            _("Rooms with the dinners and extras that their plan includes, without tax."),
            [
                ReportColumn(_("Revenue of rooms and plans"), lambda figures: figures.of("plan")),
                *(_series(_("Plan: %(name)s") % name, "plan", code) for code, name in plans.items()),
                *(_count(_("Rooms sold: %(name)s") % name, "sold", code) for code, name in plans.items()),
            ],
        )
    if total.parts("source") or total.parts("commission"):
        yield from _by_source(total)


def _as_in_revenue(category: str) -> int:
    """Order the usual categories as the chart of revenue does, so that each has one colour in both."""
    usual: list[str] = [LineKind.ROOM, LineKind.DINNER, LineKind.PARKING, LineKind.EXTRA]
    return usual.index(category) if category in usual else len(usual)


def _by_source(total: Figures) -> Iterator[ReportSection]:
    def titled(title: str, name: str) -> list[ReportColumn]:
        return [
            _series(title % {"name": source or _("No site")}, name, source) for source in total.parts(name)
        ]

    yield ReportSection(
        _("Revenue by source"),
        _("By the booking site or agent that sold it, without tax and before commission."),
        [
            ReportColumn(_("Revenue from sites"), lambda figures: figures.of("source")),
            *titled(_("Source: %(name)s"), "source"),
            ReportColumn(_("Revenue from no site"), lambda f: f.revenue - f.of("source"), charted=True),
        ],
    )
    yield ReportSection(
        _("Commission"),
        _("What booking sites charge, spread over the nights of each stay."),
        [
            ReportColumn(_("Commission"), lambda figures: figures.of("commission")),
            *titled(_("Commission: %(name)s"), "commission"),
            ReportColumn(_("Revenue less commission"), lambda f: f.revenue - f.of("commission")),
        ],
    )


def _series(title: str, name: str, part: str | None = None) -> ReportColumn:
    return ReportColumn(title, lambda figures: figures.of(name, part), charted=True)


def _count(title: str, name: str, part: str | None = None, *, charted: bool = False) -> ReportColumn:
    return ReportColumn(title, lambda figures: figures.of(name, part), ColumnFormat.COUNT, charted)
