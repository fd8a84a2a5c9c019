"""The bookings that may be one guest's."""

from collections.abc import Collection

from django.db.models import Q
from django.db.models.functions import Lower

from reservations.core.states import Status
from reservations.models import Booking, Hotel
from reservations.selectors import search


def bookings_like(booking: Booking, hotels: Collection[Hotel]) -> list[Booking]:
    """With its e-mail address, its name or its phone number, and itself."""
    theirs = Booking.objects.filter(hotel__in=hotels)
    alike = Q(pk=booking.pk) | Q(folded_name=booking.folded_name)
    if booking.email:
        alike |= Q(lower_email=booking.email.lower())
    if sum(map(str.isdecimal, booking.phone)) >= 7:
        alike |= Q(pk__in=list(search.matching(theirs, booking.phone).values_list("pk", flat=True)))
    found = theirs.alias(lower_email=Lower("email")).filter(alike)
    return list(found.select_related("hotel").order_by("-check_in", "-id"))


def is_over(booking: Booking) -> bool:
    """Not every hotel checks its guests in, so a confirmed stay ends with its dates."""
    if booking.status == Status.CONFIRMED:
        return booking.check_out < booking.hotel.today()
    return booking.status not in (Status.PENDING, Status.CHECKED_IN)


def is_surely_theirs(other: Booking, booking: Booking) -> bool:
    """Namesakes share a name, and an agent's guests an address, so one match is not enough."""
    same_contact = (booking.email and other.email.lower() == booking.email.lower()) or (
        booking.phone and other.phone == booking.phone
    )
    return other == booking or bool(same_contact and other.folded_name == booking.folded_name)
