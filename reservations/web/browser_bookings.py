"""The bookings that this browser made, found by a mark at the start of their request keys.

The mark comes from the CSRF cookie. A cookie set on booking would make the browser drop its copy of the
form, and the back button would then show an error.
"""

from django.http import HttpRequest
from django.utils.crypto import salted_hmac

from reservations.core.states import Channel
from reservations.core.stay import Stay
from reservations.models import Booking, Hotel

# Stored request keys begin with hashes made with this, so it never changes.
_SALT = "reservations.guest.memory"


def marked_key(request: HttpRequest, key: str) -> str:
    """Return the idempotency key with this browser's mark in front."""
    mark = salted_hmac(_SALT, request.META.get("CSRF_COOKIE", ""), algorithm="sha256")
    return f"{mark.hexdigest()[:24]}.{key}"


def overlapping_booking(request: HttpRequest, hotel: Hotel, stay: Stay) -> Booking | None:
    """Return a live booking that this browser made for any of the same nights, or None."""
    current = hotel.bookings.current().overlapping(stay.check_in, stay.check_out)
    return current.filter(
        operations__channel=Channel.WEB, operations__key__startswith=marked_key(request, "")
    ).first()
