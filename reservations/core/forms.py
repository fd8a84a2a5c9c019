"""Form fields that the staff's pages and the guests' pages share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from reservations.core import formats
from reservations.core.errors import Invalid
from reservations.core.text import narrow


@contextmanager
def as_field_errors() -> Iterator[None]:
    """Turn Invalid into the ValidationError that a form shows beside its field."""
    try:
        yield
    except Invalid as error:
        raise forms.ValidationError([formats.explain(problem) for problem in error.problems]) from None


class NarrowedField(forms.Field):
    """A base for fields that read full-width characters as plain ones, and ignore stray spaces."""

    def to_python(self, value: Any) -> Any:
        return super().to_python(narrow(value) if isinstance(value, str) else value)


class CountField(NarrowedField, forms.IntegerField):
    """A whole number, which may be typed in full-width digits."""

    # A browser's own number box drops full-width digits as they are typed.
    widget = forms.TextInput(attrs={"inputmode": "numeric", "size": 6})
