"""The views behind the buttons under "Needs attention"."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from reservations.admin.access import staff_user
from reservations.admin.bookings.actions import CHANGE_BOOKING, own_booking, redirect_back
from reservations.admin.forms.errors import show_problems
from reservations.admin.pages import page, render
from reservations.bookings import corrections
from reservations.bookings.saga import dead_letters
from reservations.core.errors import Invalid
from reservations.core.states import DeadLetterState
from reservations.frontdesk import dead_letter_notices
from reservations.models import DeadLetter, Hotel


class SettleForm(forms.Form):
    note = forms.CharField(label=gettext_lazy("What you checked or did"), widget=forms.Textarea({"rows": 3}))


@page("attention/letters/<int:pk>/retry/", CHANGE_BOOKING)
@require_POST
def letter_retry(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    """Retry a dead letter now."""
    letter = _own_dead_letter(request, pk)
    dead_letters.retry_now(letter)
    messages.success(request, _("Trying again now. If it works, this leaves the list in a moment."))
    return redirect_back(request, letter.operation.booking)


@page("attention/letters/<int:pk>/settle/", CHANGE_BOOKING)
def letter_settle(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    """Settle a dead letter by hand, with a note, which puts its stock back on sale."""
    letter, form = _own_dead_letter(request, pk), SettleForm(request.POST or None)
    if form.is_valid():
        try:
            dead_letters.settle_by_hand(letter, staff_user(request), form.cleaned_data["note"])
        except Invalid as error:
            show_problems(form, error.problems)
        letter.refresh_from_db()
    if letter.state == DeadLetterState.RESOLVED:
        messages.success(request, _("Settled. The stock is on sale again."))
        return redirect_back(request, letter.operation.booking)
    return render(
        request,
        "admin/desk/small_form.html",
        title=dead_letter_notices.headline(letter),
        booking=letter.operation.booking,
        explanation=list(dead_letter_notices.story(letter)),
        form=form,
        submit=_("Settle, and put it back on sale"),
    )


@page("attention/bookings/<int:pk>/errors/<int:operation>/dismiss/", CHANGE_BOOKING)
@require_POST
def error_dismiss(request: HttpRequest, hotel: Hotel, pk: int, operation: int) -> HttpResponse:
    """Take a failed operation off the list."""
    booking = own_booking(request, pk)
    corrections.dismiss_error(get_object_or_404(booking.operations, pk=operation), staff_user(request))
    return redirect_back(request, booking)


@page("attention/bookings/<int:pk>/lookalike/dismiss/", CHANGE_BOOKING)
@require_POST
def duplicate_dismiss(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    """Take a possible duplicate booking off the list."""
    booking = own_booking(request, pk)
    corrections.dismiss_possible_duplicate(booking, staff_user(request))
    return redirect_back(request, booking)


def _own_dead_letter(request: HttpRequest, pk: int) -> DeadLetter:
    """Return a dead letter of one of the user's hotels, or raise Http404."""
    letter = get_object_or_404(DeadLetter.objects.select_related("operation"), pk=pk)
    letter.operation.booking = own_booking(request, letter.operation.booking_id)
    return letter
