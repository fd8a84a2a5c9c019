"""The download of the list of bookings, with the list's filters."""

from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe

from reservations.admin.bookings.changelist import filtered_bookings
from reservations.admin.downloads import download
from reservations.admin.pages import page
from reservations.exports.queries import export_rows
from reservations.exports.rows import COLUMNS
from reservations.models import Hotel


@page("bookings.<slug:extension>", "reservations.view_booking")
@require_safe
def export_bookings(request: HttpRequest, hotel: Hotel, extension: str) -> HttpResponseBase:
    rows = export_rows(filtered_bookings(request, hotel))
    return download(f"{hotel.slug}-bookings-{hotel.today()}", extension, COLUMNS, rows)
