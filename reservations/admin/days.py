"""The day that a chart or a list is asked for."""

import datetime as dt

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext as _

from reservations.domain.text import narrow
from reservations.domain.validation import YEARS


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
        day: dt.date | None = forms.DateField(required=False).clean(narrow(request.GET.get(name, "")))
    except ValidationError:
        day = dt.date.min
    if day and day.year not in YEARS:
        messages.warning(request, _("That is not a date that can be shown."))
        return None
    return day
