"""The page that erases a guest's personal data, reached from one of their bookings."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reservations.admin.access import own_hotels, staff_user
from reservations.admin.bookings.actions import own_booking, page_of
from reservations.admin.forms.errors import refusals_shown
from reservations.admin.pages import page, render
from reservations.guests.queries import bookings_like, is_over, is_same_guest
from reservations.models import Hotel
from reservations.privacy import erasure


@page("reservations/booking/<int:pk>/erase/", "reservations.erase_guest")
def booking_erase(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    """List the bookings that may be this guest's, and erase the guest from those that are ticked."""
    booking = own_booking(request, pk)
    alike = bookings_like(booking, own_hotels(request))
    if request.method == "POST":
        if chosen := [each for each in alike if str(each.pk) in request.POST.getlist("booking")]:
            with refusals_shown(request):
                erasure.erase(chosen, staff_user(request))
                done = ngettext(
                    "The guest is erased from %(count)s booking.",
                    "The guest is erased from %(count)s bookings.",
                    len(chosen),
                )
                messages.success(request, done % {"count": len(chosen)})
                return redirect(page_of(booking))
        else:
            messages.error(request, _("Tick at least one booking."))
    return render(
        request,
        "admin/privacy/erase.html",
        title=_("Erase the guest's personal data"),
        booking=booking,
        rows=[(each, is_over(each), is_same_guest(each, booking)) for each in alike],
    )
