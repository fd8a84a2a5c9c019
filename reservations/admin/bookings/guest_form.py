"""The guest's details, as staff type them."""

from django import forms
from django.utils.translation import gettext_lazy as _

from reservations.core.stay import Guest


class GuestForm(forms.Form):
    name = forms.CharField(label=_("Name"), required=False, widget=forms.TextInput({"required": True}))
    phone = forms.CharField(label=_("Phone"), required=False, widget=forms.TelInput)
    email = forms.CharField(label=_("E-mail (optional)"), required=False)
    allergies = forms.CharField(label=_("Allergies"), required=False, widget=forms.Textarea({"rows": 2}))
    notes = forms.CharField(label=_("Notes"), required=False, widget=forms.Textarea({"rows": 2}))

    def guest(self) -> Guest:
        return Guest(**self.cleaned_data)
