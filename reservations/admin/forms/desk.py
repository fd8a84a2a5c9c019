"""Fields and small forms for the desk. They only read what was typed; the services judge it."""

import uuid
from decimal import Decimal
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from reservations.admin.access import staff_user
from reservations.admin.forms.errors import explained
from reservations.core import parsing
from reservations.core.callers import Caller
from reservations.core.errors import Invalid
from reservations.core.states import Channel
from reservations.core.stay import Guest
from reservations.core.text import narrow
from reservations.models.folio import PAYMENT_METHODS, FolioEntryKind


def new_key() -> str:
    return uuid.uuid4().hex


def caller_of(request: HttpRequest) -> Caller:
    return Caller(Channel.DESK, request.POST.get("key", ""), staff_user(request))


def version_of(request: HttpRequest) -> int:
    """A form without one is stale."""
    return whole_number(request.POST.get("version")) or 0


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 18 else None


class AmountField(forms.CharField):
    currency: str | None = None

    def __init__(self, **options: Any) -> None:
        super().__init__(widget=forms.TextInput({"inputmode": "decimal", "autocomplete": "off"}), **options)

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        try:
            return parsing.number(text[:40], self.currency) if text else None
        except Invalid as error:
            raise forms.ValidationError(explained(error)) from None


class CountField(forms.IntegerField):
    def to_python(self, value: Any) -> int | None:
        return super().to_python(narrow(str(value or "")))


class PricedForm(forms.Form):
    def __init__(self, *args: Any, currency: str, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            if isinstance(field, AmountField):
                field.currency = currency


class GuestForm(forms.Form):
    name = forms.CharField(label=_("Name"), required=False, widget=forms.TextInput({"required": True}))
    phone = forms.CharField(label=_("Phone"), required=False, widget=forms.TelInput)
    email = forms.CharField(label=_("E-mail (optional)"), required=False)
    allergies = forms.CharField(label=_("Allergies"), required=False, widget=forms.Textarea({"rows": 2}))
    notes = forms.CharField(label=_("Notes"), required=False, widget=forms.Textarea({"rows": 2}))

    def guest(self) -> Guest:
        return Guest(**self.cleaned_data)


class EntryForm(PricedForm):
    amount = AmountField(label=_("Amount"))
    method = forms.ChoiceField(label=_("Method"), choices=PAYMENT_METHODS, required=False)
    note = forms.CharField(label=_("Note"), required=False, widget=forms.TextInput({"autocomplete": "off"}))
    taxed = forms.BooleanField(label=_("The amount includes the hotel's usual tax"), required=False)

    def __init__(self, *args: Any, kind: FolioEntryKind, **options: Any) -> None:
        super().__init__(*args, **options)
        del self.fields["method" if kind == FolioEntryKind.CHARGE else "taxed"]
        if kind == FolioEntryKind.CHARGE:
            self.fields["note"].label = _("What for")
            self.fields["note"].help_text = _("This is printed on the receipt.")


def typed_amount(amount: Decimal) -> str:
    return f"{amount.normalize():f}"
