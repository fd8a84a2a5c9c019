"""Amounts as staff type them: in full-width digits, or with thousands separators."""

from decimal import Decimal
from typing import Any

from django import forms

from reservations.core import parsing
from reservations.core.forms import as_field_errors
from reservations.core.money import as_typed, is_price, rounded

MAX_LENGTH = 40


class AmountField(forms.Field):
    """An amount of money or, with no currency, a percentage."""

    widget = forms.TextInput({"inputmode": "decimal", "autocomplete": "off"})

    def __init__(self, currency: str | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.currency = currency

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, Decimal):
            return value
        if self.currency and is_price(abs(value), self.currency):
            return f"{rounded(value, self.currency):f}"
        return as_typed(value)

    def to_python(self, value: Any) -> Decimal | None:
        text = str(value or "").strip()
        with as_field_errors():
            return parsing.number(text[:MAX_LENGTH], self.currency) if text else None


class PricedForm(forms.Form):
    """A form whose amounts are all in the currency that it is given."""

    def __init__(self, *args: Any, currency: str, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            if isinstance(field, AmountField):
                field.currency = currency
