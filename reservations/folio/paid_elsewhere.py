"""Money that was taken outside Yado, by a booking site or an older system.

The other side gives a running total, so each difference is entered as a payment or a refund. The caller holds
the hotel's lock, unless nobody else can see the booking yet.
"""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.utils import timezone

from reservations.core.money import ZERO
from reservations.folio import services as folio
from reservations.folio.charges import GUEST
from reservations.folio.discounts import DISCOUNT_PARTS, discount_parts
from reservations.folio.queries import charges_of
from reservations.models import Booking, FolioEntry, Hotel
from reservations.models.folio import SITE_METHOD, FolioEntryKind, UsualMethod


@dataclass(frozen=True, kw_only=True)
class Sums:
    """Money from elsewhere that is on a booking's folio. `paid` leaves out what was paid to the site."""

    paid: Decimal = ZERO
    paid_to_site: Decimal = ZERO
    extra_charges: Decimal = ZERO


NO_SUMS = Sums()
# What the keys start with of the entries that an imported booking comes with.
IMPORT_KEY = "import"


def enter(booking: Booking, before: Sums, after: Sums, key: str, user: User | None) -> None:
    """Enter the differences today. The caller posts the charges."""
    enter_all(booking.hotel, list(differences(booking, before, after, key, user)))


def enter_all(hotel: Hotel, entries: Sequence[FolioEntry]) -> None:
    """Enter the `differences` of any number of bookings. The caller posts the charges."""
    for method in dict.fromkeys(entry.method for entry in entries):
        folio.ensure_method(hotel, method)
    folio.add_entries(entries)


def differences(
    booking: Booking, before: Sums, after: Sums, key: str, user: User | None, day: dt.date | None = None
) -> Iterator[FolioEntry]:
    """Yield the unsaved entries that lead from `before` to `after`, on a past `day` or else today."""

    def entry(name: str, kind: FolioEntryKind, amount: Decimal, **columns: Any) -> FolioEntry:
        columns |= dated(booking, day)
        return FolioEntry(
            booking=booking, kind=kind, amount=amount, key=f"{key} {name}", user=user, **columns
        )

    for name, method in (("paid_to_site", SITE_METHOD), ("paid", UsualMethod.OTHER)):
        if amount := getattr(after, name) - getattr(before, name):
            kind = FolioEntryKind.PAYMENT if amount > 0 else FolioEntryKind.REFUND
            yield entry(name, kind, abs(amount), method=method)
    extras = after.extra_charges - before.extra_charges
    if extras > 0:
        yield entry("extra_charges", FolioEntryKind.CHARGE, extras)
    elif extras and (sold := folio.discountable(charges_of(booking), GUEST)):
        parts = discount_parts(-extras, sold, sold, booking.currency, first_before=dt.date.min)
        yield entry("extra_charges", FolioEntryKind.DISCOUNT, -extras, parts=DISCOUNT_PARTS.dump(parts))


def dated(booking: Booking, day: dt.date | None) -> dict[str, Any]:
    """Return the `day` and `created_at` of an entry from a past day, or else of one made now."""
    if day is None or day >= booking.hotel.today():
        return {"day": booking.first_open_night(), "created_at": timezone.now()}
    return {
        "day": day,
        "created_at": dt.datetime.combine(day, dt.time(12), ZoneInfo(booking.hotel.time_zone)),
    }
