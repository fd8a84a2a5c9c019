"""The admin's first page."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from reservations.admin.pages import render
from reservations.models import Hotel
from reservations.selectors import attention


def today(request: HttpRequest, hotel: Hotel | None) -> HttpResponse:
    items = attention.needing_attention(hotel) if hotel else []
    return render(request, "admin/today.html", title=_("Today"), attention=items)
