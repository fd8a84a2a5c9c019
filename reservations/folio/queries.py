"""Queries for a folio's totals and balance. Every screen takes its balance from here."""

from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce

from reservations.core.money import ZERO
from reservations.core.states import BookingStatus
from reservations.models import Booking, FolioEntry
from reservations.models.folio import FolioEntryKind

OWING_A_FEE = (BookingStatus.CANCELLED, BookingStatus.NO_SHOW)


@dataclass(frozen=True)
class FolioTotals:
    """What a booking has been charged, what has been paid, and the balance."""

    # The total and any fee; only the fee once cancelled or a no-show; nothing if it was never booked.
    stay_due: Decimal
    extras: Decimal
    # Less refunds.
    paid: Decimal
    # Negative when the hotel owes the guest.
    balance: Decimal

    @property
    def due(self) -> Decimal:
        """All that has been charged, before payments."""
        return self.stay_due + self.extras


def with_folio_totals(bookings: QuerySet[Booking]) -> QuerySet[Any]:
    """Annotate each booking with the fields of FolioTotals, in the same query."""
    columns = {
        "stay_due": Case(
            When(status__in=OWING_A_FEE, then="cancellation_fee"),
            When(status=BookingStatus.REJECTED, then=ZERO),
            default=F("total") + F("cancellation_fee"),
        ),
        "extras": _sum_of(FolioEntryKind.CHARGE),
        "paid": _sum_of(FolioEntryKind.PAYMENT) - _sum_of(FolioEntryKind.REFUND),
    }
    return bookings.annotate(**columns, balance=F("stay_due") + F("extras") - F("paid"))


def folio_totals(booking: Booking) -> FolioTotals:
    rows = with_folio_totals(Booking.objects.filter(pk=booking.pk))
    return FolioTotals(*rows.values_list(*(field.name for field in fields(FolioTotals))).get())


def _sum_of(kind: FolioEntryKind) -> Coalesce:
    entries = FolioEntry.objects.filter(booking=OuterRef("pk"), kind=kind).order_by().values("booking")
    return Coalesce(Subquery(entries.annotate(sum=Sum("amount")).values("sum")), ZERO)
