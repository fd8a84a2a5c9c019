"""The bookings that this browser made, kept in a signed cookie that holds no private link."""

import datetime as dt

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from reservations.domain.states import Status
from reservations.domain.stay import Stay
from reservations.models import Booking, Hotel

COOKIE = "booked"
KEPT_FOR = dt.timedelta(days=90)
MOST_KEPT = 10


def remember(request: HttpRequest, response: HttpResponse, booking: Booking) -> None:
    references = list(dict.fromkeys([booking.reference, *_references(request)]))[:MOST_KEPT]
    response.set_signed_cookie(
        COOKIE,
        "|".join(references),
        max_age=KEPT_FOR,
        httponly=True,
        samesite="Lax",
        secure=settings.SESSION_COOKIE_SECURE,
    )


def booked_already(request: HttpRequest, hotel: Hotel, stay: Stay) -> Booking | None:
    """A live booking from this browser on any of the same nights."""
    return hotel.bookings.filter(
        reference__in=_references(request),
        status__in=[Status.PENDING, Status.CONFIRMED, Status.CHECKED_IN],
        check_in__lt=stay.check_out,
        check_out__gt=stay.check_in,
    ).first()


def _references(request: HttpRequest) -> list[str]:
    cookie = request.get_signed_cookie(COOKIE, default="", max_age=KEPT_FOR)
    return cookie.split("|") if cookie else []
