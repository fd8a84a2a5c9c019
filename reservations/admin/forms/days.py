"""Dates as staff give them, in a form or in a query string."""

import datetime as dt

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext as _

from reservations.core.dates import YEARS
from reservations.core.forms import NarrowedField


class DayField(NarrowedField, forms.DateField):
    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


def iso_day(text: str | None) -> dt.date | None:
    """Parse an ISO date. Return None if it is not one, or its year is out of range."""
    try:
        day = dt.date.fromisoformat(text or "")
    except ValueError:
        return None
    return day if day.year in YEARS else None


def chosen_day(request: HttpRequest, default: dt.date) -> dt.date:
    """Return the query string's `date`, or else the default."""
    return day_asked_for(request, "date") or default


def day_asked_for(request: HttpRequest, name: str) -> dt.date | None:
    """Return the date in a query parameter, or None. Warn the user of one that cannot be shown."""
    try:
        day: dt.date | None = DayField(required=False).clean(request.GET.get(name))
    except ValidationError:
        day = dt.date.min
    if day and day.year not in YEARS:
        messages.warning(request, _("That is not a date that can be shown."))
        return None
    return day
