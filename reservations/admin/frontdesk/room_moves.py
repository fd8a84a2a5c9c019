"""The page for moves, swaps, upgrades and pins. The chart's script posts the same form."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from reservations.admin.access import staff_user
from reservations.admin.bookings.actions import own_booking, page_of
from reservations.admin.forms.errors import explained
from reservations.admin.inventory.tape_chart import chart_url, describe_move, kind_named
from reservations.admin.pages import page, render
from reservations.core import formats
from reservations.core.errors import Invalid
from reservations.frontdesk import room_moves
from reservations.frontdesk.room_moves import Assignment, MoveMethod, NeedsAgreement, StayAsShown
from reservations.inventory import tape_chart
from reservations.models import Hotel


class MoveForm(forms.Form):
    seen = forms.IntegerField()
    version = forms.IntegerField()
    do = forms.ChoiceField(choices=[(name, name) for name in (*MoveMethod, "pin", "unpin")])
    unit = forms.IntegerField(required=False)
    agreed = forms.CharField(required=False)


@page("chart/<slug:step>/<int:booking_id>/<int:slot>/", "reservations.change_booking")
def move_stay(request: HttpRequest, hotel: Hotel, step: str, booking_id: int, slot: int) -> HttpResponse:
    kind, booking = kind_named(step), own_booking(request, booking_id)
    booking_url = page_of(booking)
    back = f"{chart_url(request, kind)}#stay-{booking.pk}-{slot}" if "date" in request.GET else booking_url
    form, question = MoveForm(request.POST), {}
    try:
        if form.is_valid():
            sent = form.cleaned_data
            question = _act(request, StayAsShown(kind, booking, slot, sent["seen"], sent["version"]), sent)
            if not question:
                return redirect(back)
        elif request.method == "POST":
            messages.error(request, _("The form was not complete. Please try again."))
        assignment = room_moves.assignment_of(kind, booking, slot)
    except Invalid as invalid:
        messages.error(request, explained(invalid))
        return redirect(back)
    return render(
        request,
        "admin/frontdesk/move_stay.html",
        title=booking.name,
        assignment=assignment,
        back=back,
        booking_url=booking_url,
        choices=list(_choices(assignment)),
        **question,
    )


def _act(request: HttpRequest, seen: StayAsShown, sent: dict[str, Any]) -> dict[str, Any]:
    """Make the move or the pin, or return the question that the clerk must answer first."""
    user = staff_user(request)
    if sent["do"] in ("pin", "unpin"):
        room_moves.set_pinned(seen, sent["do"] == "pin", user)
        text = _("%(guest)s is pinned.") if sent["do"] == "pin" else _("%(guest)s is no longer pinned.")
        messages.success(request, text % {"guest": seen.booking.name})
        return {}
    target = get_object_or_404(seen.kind.units, hotel=seen.booking.hotel_id, pk=sent["unit"])
    try:
        made = room_moves.move(seen, target, user, MoveMethod(sent["do"]), sent["agreed"])
    except NeedsAgreement as obstacle:
        reasons = [formats.explain(problem) for problem in obstacle.problems]
        return {"target": target, "reasons": reasons, "proposals": room_moves.proposals(seen, target, user)}
    already = _("%(guest)s is already in %(name)s.") % {"guest": seen.booking.name, "name": target.name}
    messages.success(request, " ".join(map(describe_move, made)) or already)
    return {}


def _choices(assignment: Assignment) -> Iterable[tuple[Any, list[tuple[Any, str]]]]:
    """Yield the other units that are large enough, by type: the free ones, then the taken ones."""
    rows = tape_chart.rows(
        assignment.kind, assignment.booking.hotel, assignment.first, assignment.line.check_out
    )
    for unit_type, group in groupby(rows, key=lambda row: row.unit.type):
        holders = [
            (
                row.unit,
                formats.listed(
                    bar.booking.name if bar.booking else _("Out of order") for bar in row.bars[:3]
                ),
            )
            for row in group
            if row.unit != assignment.unit and not row.unit.retired
        ]
        if holders and assignment.fits(unit_type):
            yield unit_type, sorted(holders, key=lambda pair: bool(pair[1]))
