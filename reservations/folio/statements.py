"""A booking's charges, taxes and payments as a receipt shows them, in the active language."""

import datetime as dt
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from reservations.core import stored
from reservations.core.money import as_typed
from reservations.core.states import HOLDING, BookingStatus, LineKind
from reservations.folio.queries import folio_totals
from reservations.models import Booking, FolioEntry
from reservations.models.folio import FolioEntryKind
from reservations.pricing.lines import LINES
from reservations.pricing.queries import as_sold
from reservations.pricing.summaries import summarise


@dataclass(frozen=True)
class StatementLine:
    name: str
    detail: str
    amount: Decimal
    date: dt.date | None = None


@dataclass(frozen=True, kw_only=True)
class Statement:
    """The contents of a receipt. Receipts store this as JSON, so a new field needs a default."""

    # The hotel's name, then its address and so on.
    issuer: list[str]
    check_in: dt.date
    check_out: dt.date
    currency: str
    charges: list[StatementLine]
    total: Decimal
    # All the tax in the total, whether it was included in prices or added to them.
    taxes: list[StatementLine]
    payments: list[StatementLine]
    paid: Decimal
    balance: Decimal


STATEMENT = stored.Codec(Statement)


def statement_of(booking: Booking) -> Statement:
    """Build the statement of a booking's folio as it is now."""
    hotel, totals, entries = booking.hotel, folio_totals(booking), _unreversed_entries(booking)
    charges: list[StatementLine] = []
    taxes: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
    if booking.status in HOLDING:
        summary = summarise(hotel, as_sold(booking))
        charges = [StatementLine(row.name, row.detail, row.amount) for row in summary.rows]
        for row in (*summary.included_taxes, *summary.rows):
            if row.kind == LineKind.TAX:
                taxes[row.name, row.detail] += row.amount
    if booking.cancellation_fee:
        name = _("No-show fee") if booking.status == BookingStatus.NO_SHOW else _("Cancellation fee")
        charges = [*charges, StatementLine(name, "", booking.cancellation_fee)]
    payments: list[StatementLine] = []
    tax_names = {tax.name: tax.local_name for tax in hotel.taxes.all()}
    for entry in entries:
        day = entry.created_at.astimezone(ZoneInfo(hotel.time_zone)).date()
        if entry.kind == FolioEntryKind.CHARGE:
            charges.append(StatementLine(entry.note or entry.get_kind_display(), "", entry.amount, day))
            for line in LINES.load(entry.taxes):
                taxes[tax_names.get(line.code, line.code), f"{as_typed(Decimal(line.percent or 0))}%"] += (
                    line.tax
                )
        else:
            amount = entry.amount if entry.kind == FolioEntryKind.PAYMENT else -entry.amount
            payments.append(StatementLine(entry.get_kind_display(), entry.get_method_display(), amount, day))
    return Statement(
        issuer=[line for line in (hotel.local_name, hotel.local_address, hotel.phone, hotel.email) if line],
        check_in=booking.check_in,
        check_out=booking.check_out,
        currency=booking.currency,
        charges=charges,
        total=totals.due,
        taxes=[StatementLine(name, detail, amount) for (name, detail), amount in taxes.items()],
        payments=payments,
        paid=totals.paid,
        balance=totals.balance,
    )


def _unreversed_entries(booking: Booking) -> list[FolioEntry]:
    """Return the folio's entries without mistakes and their reversals, which the guest need not see."""
    return list(booking.folio_entries.filter(reverses=None, reversal=None))
