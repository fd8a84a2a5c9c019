"""Counts the cash in the till against what was taken since the count before."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Max

from reservations.core.callers import Caller
from reservations.core.db import locks
from reservations.core.errors import Invalid, Problem, gettext_noop, raise_if_any
from reservations.core.money import ZERO, is_price
from reservations.events import services as events
from reservations.folio.paid_elsewhere import IMPORT_KEY
from reservations.folio.services import note_problems
from reservations.models import CashCount, EventKind, FolioEntry, Hotel


@dataclass(frozen=True)
class Takings:
    """The cash payments and refunds since the last count or, before the first, since today began."""

    since: CashCount | None
    entries: list[FolioEntry]

    @property
    def amount(self) -> Decimal:
        return sum((entry.paid for entry in self.entries), ZERO)

    @property
    def extent(self) -> str:
        """Changes with each count and each payment, so that a form can say which takings it showed."""
        return f"{self.since.pk if self.since else 0} {len(self.entries)}"


def takings_of(hotel: Hotel) -> Takings:
    last = hotel.cash_counts.last()
    cash = hotel.payment_methods.filter(is_cash=True).values("code")
    entries = FolioEntry.objects.payments().filter(booking__hotel=hotel, method__in=cash)
    entries = entries.exclude(key__startswith=f"{IMPORT_KEY} ")
    if last:
        # Reversing what was counted before puts that count's mistake right, and moves no cash.
        entries = entries.filter(pk__gt=last.last_entry).exclude(reverses__lte=last.last_entry)
    else:
        entries = entries.filter(day__gte=hotel.today())
    return Takings(last, list(entries.select_related("booking")))


def count_cash(
    hotel: Hotel,
    opening_float: Decimal,
    counted: Decimal,
    caller: Caller,
    *,
    note: str = "",
    shown: str | None = None,
) -> CashCount:
    """Record a count. `shown` is the `extent` of the takings that the clerk counted against."""
    message = gettext_noop("Give an amount in %(currency)s, zero or more.")
    amounts = {"opening_float": opening_float, "counted": counted}
    wrong = [name for name, amount in amounts.items() if not is_price(amount, hotel.currency)]
    raise_if_any(
        [*(Problem(name, message, currency=hotel.currency) for name in wrong), *note_problems("note", note)]
    )
    with locks.hotel_locked(hotel.pk):
        if earlier := hotel.cash_counts.filter(key=caller.key).first():
            return earlier
        takings = takings_of(hotel)
        if shown not in (None, takings.extent):
            raise Invalid(
                Problem("", gettext_noop("The takings have changed since you opened this. Check the count."))
            )
        # A hotel's takings are written under its lock, so its later ones all have higher ids.
        last_entry = FolioEntry.objects.aggregate(last=Max("pk", default=0))["last"]
        count = hotel.cash_counts.create(
            **amounts,
            takings=takings.amount,
            last_entry=last_entry,
            note=note,
            key=caller.key,
            user=caller.user,
        )
        events.record(EventKind.CASH_COUNTED, hotel, user=caller.user, details={"count": count.pk})
        return count
