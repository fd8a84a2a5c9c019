"""A month's taxes per guest, as a page and as a file."""

from itertools import groupby
from typing import Any

from dateutil.relativedelta import relativedelta
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from reservations.admin.downloads import download
from reservations.admin.forms.days import chosen_day
from reservations.admin.navigation import Section
from reservations.admin.pages import page, render
from reservations.core import formats
from reservations.core.money import rounded
from reservations.models import Hotel
from reservations.reports.guest_taxes import GuestTaxRow, guest_tax_rows

PERMISSION = "reservations.view_reports"
MONTH = relativedelta(months=1)


@page(
    "reports/guest-taxes/", PERMISSION, menu=(Section.REPORTS, gettext_lazy("Taxes per guest")), position=60
)
@page("reports/guest-taxes.<slug:extension>", PERMISSION, name="guest_taxes_file")
@require_safe
def guest_taxes(request: HttpRequest, hotel: Hotel, extension: str = "") -> HttpResponseBase:
    """Show the month by band or, given an extension, download it by day and band."""
    first = chosen_day(request, hotel.today()).replace(day=1)
    rows = guest_tax_rows(hotel, first, first + relativedelta(day=31), daily=bool(extension))
    if extension:
        return _file(hotel, f"{hotel.slug}-guest-taxes-{first:%Y-%m}", extension, rows)
    names = {tax.name: tax.local_name for tax in hotel.taxes.all()}
    taxes = [(names.get(name, name), list(bands)) for name, bands in groupby(rows, lambda row: row.tax)]
    return render(
        request,
        "admin/reports/guest_taxes.html",
        title=_("Taxes per guest"),
        subtitle=formats.month(first),
        taxes=[(name, bands, _sums(bands)) for name, bands in taxes],
        month=first,
        earlier=first - MONTH,
        later=first + MONTH,
    )


def _sums(bands: list[GuestTaxRow]) -> dict[str, Any]:
    return {name: sum(getattr(band, name) for band in bands) for name in ("taxed", "exempt", "amount")}


def _file(hotel: Hotel, name: str, extension: str, rows: list[GuestTaxRow]) -> HttpResponseBase:
    header = [
        _("Tax"),
        _("Date"),
        _("Amount each"),
        _("Guest-nights taxed"),
        _("Guest-nights exempt"),
        _("Amount"),
    ]
    table: list[list[Any]] = [
        list(
            row._replace(
                amount_each=rounded(row.amount_each, hotel.currency),
                amount=rounded(row.amount, hotel.currency),
            )
        )
        for row in rows
    ]
    return download(name, extension, header, table)
