"""Fields and small forms for the desk. They only read what was typed; the services judge it."""

import uuid
from typing import Any

from django import forms
from django.http import HttpRequest

from reservations.admin.access import staff_user
from reservations.admin.forms.errors import explained
from reservations.core import parsing
from reservations.core.callers import Caller
from reservations.core.errors import Invalid
from reservations.core.states import Channel
from reservations.core.text import narrow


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
