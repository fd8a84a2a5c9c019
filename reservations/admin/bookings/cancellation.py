"""The page that cancels a booking."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from reservations.admin.bookings.actions import CHANGE_BOOKING, own_booking, redirect_back
from reservations.admin.forms.desk import caller_of, new_key, version_of
from reservations.admin.forms.errors import refusals_shown
from reservations.admin.pages import page, render
from reservations.bookings import services as bookings_services
from reservations.core import parsing
from reservations.core.states import Channel
from reservations.folio.queries import folio_totals
from reservations.models import Hotel
from reservations.pricing.queries import fee_if_cancelled_now


@page("reservations/booking/<int:pk>/cancel/", CHANGE_BOOKING)
def booking_cancel(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    """Show the cancellation fee, and cancel on a POST unless the fee has changed since."""
    booking = own_booking(request, pk)
    if request.method == "POST":
        waive = "waive_fee" in request.POST
        with refusals_shown(request):
            shown = None if waive else parsing.number(request.POST.get("fee", "")[:40])
            bookings_services.cancel(
                booking, caller_of(request), version=version_of(request), shown_fee=shown, waive_fee=waive
            )
    elif bookings_services.may_cancel(booking, Channel.DESK):
        return render(
            request,
            "admin/bookings/cancel.html",
            title=_("Cancel the booking"),
            booking=booking,
            key=new_key(),
            fee=fee_if_cancelled_now(booking),
            folio_totals=folio_totals(booking),
        )
    return redirect_back(request, booking)
