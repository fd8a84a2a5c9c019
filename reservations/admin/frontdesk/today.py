"""The admin's first page. Staff who may not see bookings get tonight's numbers only."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from reservations.admin.forms.desk import new_key
from reservations.admin.pages import render
from reservations.core import formats
from reservations.core.states import Step
from reservations.frontdesk import attention
from reservations.frontdesk.today import levels_on, movements_on
from reservations.models import Hotel


def today(request: HttpRequest, hotel: Hotel | None) -> HttpResponse:
    """Render Today, or the first steps for a hotel that has no bookings yet."""
    context: dict[str, Any] = {}
    sees_bookings = request.user.has_perm("reservations.view_booking")
    if hotel and sees_bookings:
        context["attention"] = attention.needing_attention(hotel)
    if hotel is None or (sees_bookings and not hotel.bookings.exists()):
        return render(
            request,
            "admin/frontdesk/first_steps.html",
            title=_("Welcome"),
            steps=_first_steps(hotel),
            **context,
        )
    day = hotel.today()
    levels = levels_on(hotel, day)
    headings = {
        Step.ROOM: _("Rooms tonight"),
        Step.DINNER: _("Dinners tonight"),
        Step.PARKING: _("Parking tonight"),
    }
    return render(
        request,
        "admin/frontdesk/today.html",
        title=_("Today"),
        subtitle=formats.full_day(day),
        today=day,
        key=new_key(),
        levels=[(heading, levels[step]) for step, heading in headings.items() if levels[step]],
        movements=movements_on(hotel, day) if sees_bookings else None,
        **context,
    )


def _first_steps(hotel: Hotel | None) -> list[dict[str, Any]]:
    steps = [
        ("hotel", _("Describe your hotel"), _("Its name, time zone and currency."), hotel),
        (
            "roomtype",
            _("Add your rooms"),
            _("Each type of room, with its price and its room numbers."),
            hotel and hotel.rooms.exists(),
        ),
        (
            "menu",
            _("Add dinner, if you serve it"),
            _("Each menu, with its price and the portions you cook."),
            hotel and hotel.menus.exists(),
        ),
        (
            "spacetype",
            _("Add parking, if you have it"),
            _("Each type of space, with its price."),
            hotel and hotel.spaces.exists(),
        ),
        (
            "booking",
            _("Take a first booking"),
            _("Enter one yourself, or send guests to your booking page."),
            False,
        ),
    ]
    return [
        {
            "page": f"admin:reservations_{model}_add",
            "permission": f"reservations.add_{model}",
            "title": title,
            "text": text,
            "done": bool(done),
            "open": bool(hotel) or model == "hotel",
        }
        for model, title, text, done in steps
    ]
