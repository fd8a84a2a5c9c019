"""Pages for a booking's folio: payments, refunds, extra charges and receipts."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reservations.admin.bookings.actions import confirmation_page, own_booking, redirect_back
from reservations.admin.forms.amounts import AmountField, PricedForm
from reservations.admin.forms.desk import caller_of, new_key
from reservations.admin.forms.errors import refusals_shown, show_problems
from reservations.admin.pages import page, render
from reservations.core import formats
from reservations.core.errors import Invalid, KeyReused
from reservations.core.money import as_typed
from reservations.folio import services as folio
from reservations.folio.queries import folio_totals
from reservations.folio.statements import STATEMENT
from reservations.models import Hotel
from reservations.models.folio import PAYMENT_METHODS, FolioEntryKind, PaymentMethod

TITLES = {
    FolioEntryKind.PAYMENT: gettext_lazy("Record a payment"),
    FolioEntryKind.REFUND: gettext_lazy("Record a refund"),
    FolioEntryKind.CHARGE: gettext_lazy("Add a charge"),
}


class FolioEntryForm(PricedForm):
    """A payment, a refund or an extra charge."""

    amount = AmountField(label=gettext_lazy("Amount"))
    method = forms.ChoiceField(label=gettext_lazy("Method"), choices=PAYMENT_METHODS, required=False)
    note = forms.CharField(
        label=gettext_lazy("Note"), required=False, widget=forms.TextInput({"autocomplete": "off"})
    )
    taxed = forms.BooleanField(
        label=gettext_lazy("The amount includes the hotel's usual tax"), required=False
    )

    def __init__(self, *args: Any, kind: FolioEntryKind, **options: Any) -> None:
        super().__init__(*args, **options)
        del self.fields["method" if kind == FolioEntryKind.CHARGE else "taxed"]
        if kind == FolioEntryKind.CHARGE:
            self.fields["note"].label = gettext_lazy("What for")
            self.fields["note"].help_text = gettext_lazy("This is printed on the receipt.")


class ReceiptForm(forms.Form):
    recipient = forms.CharField(label=gettext_lazy("Made out to"), required=False)
    language = forms.ChoiceField(label=gettext_lazy("Language"), choices=settings.LANGUAGES)


@page("reservations/booking/<int:pk>/money/<slug:name>/", "reservations.add_accountentry")
def booking_entry(request: HttpRequest, hotel: Hotel, pk: int, name: str) -> HttpResponse:
    """Record a payment, a refund or a charge, as `name` says."""
    if name not in tuple(FolioEntryKind):
        raise Http404
    booking, kind = own_booking(request, pk), FolioEntryKind(name)
    totals = folio_totals(booking)
    suggested = {FolioEntryKind.PAYMENT: totals.balance, FolioEntryKind.REFUND: -totals.balance}.get(kind)
    initial = {"amount": as_typed(suggested) if suggested and suggested > 0 else "", "taxed": True}
    form = FolioEntryForm(request.POST or None, initial=initial, kind=kind, currency=booking.currency)
    if form.is_valid():
        data = form.cleaned_data
        method = PaymentMethod(data["method"]) if data.get("method") else None
        try:
            folio.record_entry(
                booking,
                kind,
                data["amount"],
                caller_of(request),
                method=method,
                note=data["note"],
                taxed=data.get("taxed", False),
            )
            return redirect_back(request, booking)
        except KeyReused:
            form.add_error(
                None,
                _("This form was already sent with another amount. Send it again only to add this one too."),
            )
        except Invalid as error:
            show_problems(form, error.problems)
    return render(
        request,
        "admin/desk/small_form.html",
        title=TITLES[kind],
        booking=booking,
        folio_totals=totals,
        key=new_key(),
        form=form,
        submit=TITLES[kind],
    )


@page("reservations/booking/<int:pk>/reverse/<int:entry>/", "reservations.add_accountentry")
def booking_reverse(request: HttpRequest, hotel: Hotel, pk: int, entry: int) -> HttpResponse:
    """Ask, and then reverse a folio entry that was a mistake."""
    booking = own_booking(request, pk)
    mistake = get_object_or_404(booking.folio_entries, pk=entry)
    if request.method != "POST":
        values = {
            "kind": mistake.get_kind_display(),
            "amount": formats.money(mistake.amount, booking.currency),
        }
        consequence = _("%(kind)s, %(amount)s: this will no longer count, and stays in the history.") % values
        return confirmation_page(request, booking, _("Reverse a mistake"), consequence)
    with refusals_shown(request):
        folio.reverse(mistake, caller_of(request))
    return redirect_back(request, booking)


@page("reservations/booking/<int:pk>/receipts/", "reservations.add_receipt")
def receipt_issue(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    booking = own_booking(request, pk)
    last = booking.receipts.last()
    initial = {"recipient": last.recipient if last else booking.name, "language": (last or booking).language}
    form = ReceiptForm(request.POST or None, initial=initial)
    if form.is_valid():
        try:
            issued = folio.issue_receipt(booking, caller=caller_of(request), **form.cleaned_data)
            return redirect("admin:receipt", booking.pk, issued.number)
        except Invalid as error:
            show_problems(form, error.problems)
    return render(
        request,
        "admin/desk/small_form.html",
        title=_("Issue a receipt"),
        booking=booking,
        folio_totals=folio_totals(booking),
        explanation=[_("A receipt takes the next number and cannot be changed. A later one replaces it.")],
        key=new_key(),
        form=form,
        submit=_("Issue a receipt"),
    )


@page("reservations/booking/<int:pk>/receipts/<int:number>/", "reservations.view_booking")
def receipt(request: HttpRequest, hotel: Hotel, pk: int, number: int) -> HttpResponse:
    """Show a receipt in the language that it was issued in."""
    booking = own_booking(request, pk)
    issued = get_object_or_404(booking.receipts.select_related("replaces", "replacement"), number=number)
    with translation.override(issued.language):
        context = {"receipt": issued, "booking": booking, "statement": STATEMENT.load(issued.statement)}
        sheet = render_to_string("admin/folio/receipt_sheet.html", context)
    title = _("Receipt %(number)s") % {"number": issued}
    return render(
        request, "admin/folio/receipt.html", title=title, booking=booking, receipt=issued, sheet=sheet
    )
