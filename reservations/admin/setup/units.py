"""The set-up pages for rooms and parking spaces, and the base of their types' pages."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from reservations.admin.setup.base import InventoryAdmin, RetiredFilter
from reservations.admin.setup.fields import NamesField
from reservations.admin.setup.forms import SetupForm
from reservations.core.errors import Invalid, Problem
from reservations.models import Room, Space
from reservations.setup import protection
from reservations.setup import services as setup
from reservations.setup.editing import SetupEdit

NAMES_HELP = _('Names or ranges, such as 201-210, 301, Annex. Put a name like "1-2" in quotes.')


def add_named_units(edit: SetupEdit, unit_type: Any, names: list[str]) -> list[Any]:
    """Add rooms or spaces to a type, and report any refusal on the form's `names` field."""
    try:
        return setup.add_units(edit, unit_type, names)
    except Invalid as refusal:
        raise Invalid(
            *(Problem("names", each.template, **each.values) for each in refusal.problems)
        ) from None


class NewUnitsForm(SetupForm):
    names = NamesField(label=_("Names"), help_text=NAMES_HELP)


class UnitAdmin(InventoryAdmin):
    """The base of the pages for rooms and spaces. Its add form makes many at once."""

    list_display = ["name", "type"]
    list_filter = ["type", RetiredFilter]
    list_select_related = ["type"]
    search_fields = ["name"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["name", "type", "position", "retired"] if obj else ["type", "names"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any) -> Any:
        form = super().get_form(request, obj, change, **options | ({} if obj else {"form": NewUnitsForm}))
        if (choice := form.base_fields.get("type")) and not (obj and obj.retired):
            choice.queryset = choice.queryset.in_service()
        return form

    def store(self, edit: SetupEdit, row: Any, form: forms.ModelForm) -> None:
        if row.pk:
            super().store(edit, row, form)
        else:
            added = add_named_units(edit, row.type, form.cleaned_data["names"])
            # Django reports on one row, so this one stands for them all.
            row.pk, row.name = added[0].pk, protection.listed([unit.name for unit in added])

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        messages.success(request, gettext("Added %(names)s.") % {"names": obj.name})
        return self.response_post_save_add(request, obj)

    def render_change_form(self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("add"):
            context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        return super().render_change_form(request, context, *args, **kwargs)


class UnitTypeAdmin(InventoryAdmin):
    """The base of the pages for room and parking types. The form's `names` field adds rooms or spaces."""

    def get_queryset(self, request: HttpRequest) -> Any:
        units = self.model.units.field.model.objects.in_service()
        in_service = Prefetch("units", units, to_attr="in_service")
        return super().get_queryset(request).select_related("hotel").prefetch_related(in_service)

    def store(self, edit: SetupEdit, row: Any, form: forms.ModelForm) -> None:
        super().store(edit, row, form)
        add_named_units(edit, row, form.cleaned_data["names"])


def unit_names(row: Any) -> str:
    """Return the names of a type's rooms or spaces in service, as one line."""
    return protection.listed([unit.name for unit in getattr(row, "in_service", [])]) or "–"


@admin.register(Room)
class RoomAdmin(UnitAdmin):
    position = 15


@admin.register(Space)
class SpaceAdmin(UnitAdmin):
    position = 35
