"""A booking's charges, taxes and payments as a receipt shows them, in the active language."""

import datetime as dt
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from reservations.core import stored
from reservations.core.states import HOLDING, LineKind, Status
from reservations.folio.queries import account_of
from reservations.models import AccountEntry, Booking
from reservations.models.folio import EntryKind
from reservations.pricing.lines import LINES
from reservations.pricing.queries import as_sold
from reservations.pricing.summaries import summarise


@dataclass(frozen=True)
class Row:
    name: str
    detail: str
    amount: Decimal
    date: dt.date | None = None


@dataclass(frozen=True, kw_only=True)
class Statement:
    """Receipts store this as JSON, so a new field needs a default."""

    # The hotel's name, then its address and so on.
    issuer: list[str]
    check_in: dt.date
    check_out: dt.date
    currency: str
    charges: list[Row]
    total: Decimal
    # All the tax in the total, whether it was included in prices or added to them.
    taxes: list[Row]
    payments: list[Row]
    paid: Decimal
    balance: Decimal


STATEMENT = stored.Codec(Statement)


def statement_of(booking: Booking) -> Statement:
    hotel, account, entries = booking.hotel, account_of(booking), _standing(booking)
    charges: list[Row] = []
    taxes: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
    if booking.status in HOLDING:
        summary = summarise(hotel, as_sold(booking))
        charges = [Row(row.name, row.detail, row.amount) for row in summary.rows]
        for row in (*summary.included_taxes, *summary.rows):
            if row.kind == LineKind.TAX:
                taxes[row.name, row.detail] += row.amount
    elif account.stay_due:
        name = _("No-show fee") if booking.status == Status.NO_SHOW else _("Cancellation fee")
        charges = [Row(name, "", account.stay_due)]
    payments: list[Row] = []
    tax_names = {tax.name: tax.local_name for tax in hotel.taxes.all()}
    for entry in entries:
        day = entry.created_at.astimezone(ZoneInfo(hotel.time_zone)).date()
        if entry.kind == EntryKind.CHARGE:
            charges.append(Row(entry.note or entry.get_kind_display(), "", entry.amount, day))
            for line in LINES.load(entry.taxes):
                taxes[
                    tax_names.get(line.code, line.code), f"{Decimal(line.percent or 0).normalize():f}%"
                ] += line.tax
        else:
            amount = entry.amount if entry.kind == EntryKind.PAYMENT else -entry.amount
            payments.append(Row(entry.get_kind_display(), entry.get_method_display(), amount, day))
    return Statement(
        issuer=[line for line in (hotel.local_name, hotel.local_address, hotel.phone, hotel.email) if line],
        check_in=booking.check_in,
        check_out=booking.check_out,
        currency=booking.currency,
        charges=charges,
        total=account.due,
        taxes=[Row(name, detail, amount) for (name, detail), amount in taxes.items()],
        payments=payments,
        paid=account.paid,
        balance=account.balance,
    )


def _standing(booking: Booking) -> list[AccountEntry]:
    """A mistake and its reversal cancel out, and the guest need not see either."""
    return list(booking.entries.filter(reverses=None, reversal=None))
