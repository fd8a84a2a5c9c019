"""Helpers shared by the pages that act on one booking."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from reservations.admin.access import own_hotels, switch_to
from reservations.admin.forms.desk import new_key
from reservations.admin.pages import render
from reservations.models import Booking

CHANGE_BOOKING = "reservations.change_booking"


def redirect_back(request: HttpRequest, booking: Booking) -> HttpResponse:
    """Redirect to Today if the form was sent from there, and otherwise to the booking's page."""
    return redirect("admin:index" if request.POST.get("from") == "today" else page_of(booking))


def confirmation_page(request: HttpRequest, booking: Booking, title: str, consequence: str) -> HttpResponse:
    """Render a page that asks before a step that has no undo."""
    return render(
        request,
        "admin/desk/small_form.html",
        title=title,
        booking=booking,
        key=new_key(),
        explanation=[consequence],
        submit=title,
    )


def own_booking(request: HttpRequest, pk: int) -> Booking:
    """Return a booking of one of the user's hotels, and switch to that hotel."""
    booking = get_object_or_404(Booking.objects.select_related("hotel"), pk=pk, hotel__in=own_hotels(request))
    switch_to(request, booking.hotel)
    return booking


def page_of(booking: Booking) -> str:
    return reverse("admin:reservations_booking_change", args=[booking.pk])
