"""What a clerk does to a booking: arrivals, departures, cancelling and corrections."""

from dataclasses import replace

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from reservations.admin.access import staff_user
from reservations.admin.bookings.detail import own_booking, page_of
from reservations.admin.forms.desk import GuestForm, caller_of, new_key, version_of, whole_number
from reservations.admin.forms.errors import explained, refusals_shown, show_problems
from reservations.admin.pages import page, render
from reservations.bookings import corrections
from reservations.bookings import services as bookings_services
from reservations.core import formats, parsing
from reservations.core.errors import Invalid, StaleBooking
from reservations.core.states import Channel
from reservations.events.queries import sent_before
from reservations.folio.queries import folio_totals
from reservations.frontdesk import services as frontdesk
from reservations.frontdesk.movements import Movement, RoomOccupied
from reservations.frontdesk.queries import with_room_name
from reservations.guests.queries import guest_of
from reservations.models import Booking, Hotel
from reservations.pricing.queries import fee_if_cancelled_now
from reservations.pricing.summaries import summarise

CHANGE = "reservations.change_booking"
VERBS = {
    Movement.CHECK_IN: gettext_lazy("Check in"),
    Movement.CHECK_OUT: gettext_lazy("Check out"),
    Movement.NO_SHOW: gettext_lazy("Mark as a no-show"),
}
DONE = {
    Movement.CHECK_IN: gettext_lazy("%(guest)s is checked in."),
    Movement.CHECK_OUT: gettext_lazy("%(guest)s is checked out."),
    Movement.NO_SHOW: gettext_lazy("%(guest)s is marked as a no-show."),
}


def back_to(request: HttpRequest, booking: Booking) -> HttpResponse:
    return redirect("admin:index" if request.POST.get("from") == "today" else page_of(booking))


def confirmation(request: HttpRequest, booking: Booking, title: str, consequence: str) -> HttpResponse:
    """Asks before a step that has no undo."""
    return render(
        request,
        "admin/desk/small_form.html",
        title=title,
        booking=booking,
        key=new_key(),
        explanation=[consequence],
        submit=title,
    )


@page("reservations/booking/<int:pk>/movement/<slug:name>/", CHANGE)
@require_POST
def booking_movement(request: HttpRequest, hotel: Hotel, pk: int, name: str) -> HttpResponse:
    """Happens at once, unless there is something that the clerk should see first."""
    if name not in tuple(Movement):
        raise Http404
    booking, movement, confirmed = own_booking(request, pk), Movement(name), "confirmed" in request.POST
    choices = frontdesk.MovementOptions(
        slots=[whole_number(slot) or 0 for slot in request.POST.getlist("slot")],
        cars=[whole_number(slot) or 0 for slot in request.POST.getlist("car")],
        even_if_occupied="even_if_occupied" in request.POST,
        charge_unused_nights="charge_unused_nights" in request.POST,
        waive_fee="waive_fee" in request.POST,
    )
    with refusals_shown(request):
        caller, version = caller_of(request), version_of(request)
        if not confirmed and not sent_before(booking, caller):
            booking.require_idle(version)
            if question := _ask_first(request, booking, movement, choices):
                return question
        try:
            frontdesk.record(booking, movement, caller, choices, version=version)
        except RoomOccupied as error:
            return _question(request, booking, movement, choices, occupied=explained(error))
        messages.success(request, DONE[movement] % {"guest": booking.name})
    return back_to(request, booking)


def _ask_first(
    request: HttpRequest, booking: Booking, movement: Movement, choices: frontdesk.MovementOptions
) -> HttpResponse | None:
    if movement == Movement.CHECK_IN:
        return None
    choices = replace(choices, slots=frontdesk.chosen_slots(booking, movement, choices))
    remaining, account = frontdesk.what_remains(booking, movement, choices), folio_totals(booking)
    if movement == Movement.CHECK_OUT and not remaining and not account.balance:
        return None
    whole_no_show = movement == Movement.NO_SHOW and not remaining
    others_stay = remaining and remaining.stay.check_out > booking.hotel.today()
    return _question(
        request,
        booking,
        movement,
        choices,
        remaining=remaining and summarise(booking.hotel, remaining),
        balance=account.balance + (remaining.total - booking.total if remaining else 0),
        cars=booking.cars.select_related("type") if others_stay and booking.rooms.count() > 1 else (),
        whole_no_show=whole_no_show,
        fee=fee_if_cancelled_now(booking) if whole_no_show else None,
    )


def _question(
    request: HttpRequest,
    booking: Booking,
    movement: Movement,
    choices: frontdesk.MovementOptions,
    **context: object,
) -> HttpResponse:
    rooms = booking.rooms.filter(slot__in=frontdesk.chosen_slots(booking, movement, choices)).select_related(
        "type"
    )
    return render(
        request,
        "admin/desk/movement.html",
        title=VERBS[movement],
        booking=booking,
        key=request.POST["key"],
        rooms=with_room_name(rooms, booking.hotel.today()),
        **context,
    )


@page("reservations/booking/<int:pk>/undo/<int:event>/", CHANGE)
@require_POST
def booking_undo(request: HttpRequest, hotel: Hotel, pk: int, event: int) -> HttpResponse:
    booking = own_booking(request, pk)
    with refusals_shown(request):
        frontdesk.undo(
            get_object_or_404(booking.events, pk=event), caller_of(request), version=version_of(request)
        )
        messages.success(request, _("Undone."))
    return back_to(request, booking)


@page("reservations/booking/<int:pk>/cancel/", CHANGE)
def booking_cancel(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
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
            "admin/desk/cancel.html",
            title=_("Cancel the booking"),
            booking=booking,
            key=new_key(),
            fee=fee_if_cancelled_now(booking),
            account=folio_totals(booking),
        )
    return back_to(request, booking)


@page("reservations/booking/<int:pk>/guest/", CHANGE)
def booking_guest(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    booking = own_booking(request, pk)
    form = GuestForm(request.POST or None, initial=vars(guest_of(booking)))
    if form.is_valid():
        try:
            corrections.correct_guest(booking, form.guest(), caller_of(request), version=version_of(request))
        except StaleBooking as error:
            messages.error(request, explained(error))
        except Invalid as error:
            show_problems(form, error.problems)
        if not form.errors:
            return back_to(request, booking)
    return render(
        request,
        "admin/desk/small_form.html",
        title=_("Correct the guest's details"),
        booking=booking,
        key=new_key(),
        version=request.POST.get("version"),
        form=form,
        submit=_("Save"),
    )


@page("reservations/booking/<int:pk>/waive-fee/", CHANGE)
def booking_waive_fee(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    booking = own_booking(request, pk)
    if request.method != "POST":
        amount = formats.money(booking.cancellation_fee, booking.currency)
        consequence = _("The guest will no longer owe the fee of %(amount)s.") % {"amount": amount}
        return confirmation(request, booking, _("Waive the fee"), consequence)
    corrections.waive_fee(booking, staff_user(request))
    return back_to(request, booking)
