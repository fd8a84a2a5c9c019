"""Records payments, refunds and extra charges, and issues receipts. Each is safe to send twice."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

from django.db.models import Max
from django.utils import translation

from reservations.core.callers import Caller
from reservations.core.dates import ONE_DAY
from reservations.core.db import locks
from reservations.core.errors import Invalid, KeyReused, Problem, gettext_noop, raise_if_any
from reservations.core.money import is_price
from reservations.core.states import LineKind
from reservations.core.text import card_number_problems, text_problems
from reservations.events import services as events
from reservations.folio.queries import folio_totals
from reservations.folio.statements import STATEMENT, statement_of
from reservations.models import Booking, EventKind, FolioEntry, Receipt
from reservations.models.folio import FolioEntryKind, PaymentMethod
from reservations.pricing.catalogue import EXTRA
from reservations.pricing.lines import LINES, Line
from reservations.pricing.queries import catalogue_for
from reservations.pricing.taxes import with_taxes

MAX_TEXT_LENGTH = 200


def record_entry(
    booking: Booking,
    kind: FolioEntryKind,
    amount: Decimal,
    caller: Caller,
    *,
    method: PaymentMethod | None = None,
    note: str = "",
    taxed: bool = True,
) -> FolioEntry:
    """Record a payment, a refund or an extra charge.

    A charge is what the guest pays. If `taxed`, the hotel's percentage taxes are inside it.
    """
    note, is_charge = note.strip(), kind == FolioEntryKind.CHARGE
    raise_if_any(_entry_problems(booking, is_charge, amount, method, note))
    with locks.booking_locked(booking) as booking:
        if earlier := booking.folio_entries.filter(key=caller.key).first():
            if (earlier.kind, earlier.amount) != (kind, amount):
                raise KeyReused(booking.reference)
            return earlier
        if kind == FolioEntryKind.REFUND and amount > folio_totals(booking).paid:
            raise Invalid(Problem("amount", gettext_noop("A refund cannot be more than has been paid.")))
        return add_entry(
            booking,
            kind=kind,
            method=method if method and not is_charge else "",
            amount=amount,
            taxes=LINES.dump(_taxes_in(booking, amount) if is_charge and taxed else ()),
            note=note,
            key=caller.key,
            user=caller.user,
        )


def reverse(entry: FolioEntry, caller: Caller) -> FolioEntry:
    """Cancel a mistaken entry by adding its opposite."""
    with locks.booking_locked(entry.booking) as booking:
        if earlier := booking.folio_entries.filter(reverses=entry).first():
            return earlier
        if entry.reverses_id:
            raise Invalid(Problem("", gettext_noop("A reversal cannot be reversed. Enter the amount again.")))
        if entry.kind == FolioEntryKind.PAYMENT and entry.amount > folio_totals(booking).paid:
            raise Invalid(
                Problem("", gettext_noop("This payment has been refunded. Reverse the refund first."))
            )
        taxes = tuple(replace(line, tax=-line.tax) for line in LINES.load(entry.taxes))
        return add_entry(
            booking,
            kind=entry.kind,
            method=entry.method,
            amount=-entry.amount,
            taxes=LINES.dump(taxes),
            reverses=entry,
            key=f"reverses {entry.pk}",
            user=caller.user,
        )


def issue_receipt(booking: Booking, recipient: str, language: str, caller: Caller) -> Receipt:
    """Issue a receipt that replaces the last one, or return the last one if it would say the same."""
    recipient = recipient.strip()
    raise_if_any(_text_problems("recipient", recipient))
    with locks.booking_locked(booking) as booking, translation.override(language):
        if earlier := booking.receipts.filter(key=caller.key).first():
            return earlier
        booking.require_idle()
        statement, last = statement_of(booking), booking.receipts.last()
        if last and (last.recipient, last.language, STATEMENT.load(last.statement)) == (
            recipient,
            language,
            statement,
        ):
            return last
        if not statement.payments and not last:
            raise Invalid(Problem("", gettext_noop("Record a payment before you issue a receipt.")))
        # Under the hotel's lock and in the receipt's own transaction, so no number is skipped or used twice.
        number = 1 + (booking.hotel.receipts.aggregate(last=Max("number"))["last"] or 0)
        receipt = booking.receipts.create(
            hotel=booking.hotel,
            number=number,
            recipient=recipient,
            language=language,
            statement=STATEMENT.dump(statement),
            replaces=last,
            key=caller.key,
            user=caller.user,
        )
        events.record(EventKind.RECEIPT_ISSUED, booking, user=caller.user, details={"number": number})
        return receipt


def add_entry(booking: Booking, **columns: Any) -> FolioEntry:
    """Add a row to the folio unchecked, and log it. The caller holds the hotel's lock."""
    entry = booking.folio_entries.create(**columns)
    details = {"entry": entry.pk, "kind": entry.kind, "amount": str(entry.amount)}
    events.record(EventKind.FOLIO_ENTRY, booking, (), entry.user, details, created_at=entry.created_at)
    return entry


def _entry_problems(
    booking: Booking, is_charge: bool, amount: Decimal, method: PaymentMethod | None, note: str
) -> Iterator[Problem]:
    if not is_price(amount, booking.currency) or not amount:
        message = gettext_noop("Give an amount in %(currency)s that is more than zero.")
        yield Problem("amount", message, currency=booking.currency)
    if is_charge and not note:
        yield Problem("note", gettext_noop("Say what the charge is for."))
    if not is_charge and method is None:
        yield Problem("method", gettext_noop("Say how it was paid."))
    yield from _text_problems("note", note)


def _text_problems(field: str, text: str) -> Iterator[Problem]:
    yield from text_problems(field, text, MAX_TEXT_LENGTH)
    yield from card_number_problems(field, text[:MAX_TEXT_LENGTH])


def _taxes_in(booking: Booking, amount: Decimal) -> tuple[Line, ...]:
    today = booking.hotel.today()
    catalogue = catalogue_for(booking.hotel, today, today + ONE_DAY)
    inside = [replace(rule, terms=replace(rule.terms, included=True)) for rule in catalogue.taxes]
    charge = Line(kind=LineKind.ADJUSTMENT, night=today, amount=amount, category=EXTRA)
    return tuple(with_taxes([charge], replace(catalogue, taxes=inside))[1:])
