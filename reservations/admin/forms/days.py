"""Days as staff give them, in a form or in an address."""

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
    try:
        day = dt.date.fromisoformat(text or "")
    except ValueError:
        return None
    return day if day.year in YEARS else None


def chosen_day(request: HttpRequest, default: dt.date) -> dt.date:
    return day_asked_for(request, "date") or default


def day_asked_for(request: HttpRequest, name: str) -> dt.date | None:
    try:
        day: dt.date | None = DayField(required=False).clean(request.GET.get(name))
    except ValidationError:
        day = dt.date.min
    if day and day.year not in YEARS:
        messages.warning(request, _("That is not a date that can be shown."))
        return None
    return day
