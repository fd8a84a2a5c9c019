"""Access by hotel: which hotels a member of staff may see, and which one they are working in.

    @admin.register(Rate)
    class RateAdmin(HotelAdmin):        # lists, filters, choices and autocomplete keep to one hotel
        section, position = Section.PRICES, 20      # Set-up by default; None for no link

A `hotel` column is left off the form and filled in. Inlines mix in `HotelChoicesMixin`.
Pages that are not a model's list or form are in `pages.py`.
"""

from typing import Any, cast

from django.contrib import admin
from django.contrib.admin.options import BaseModelAdmin
from django.contrib.admin.utils import get_fields_from_path
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import QuerySet
from django.forms import ModelForm
from django.http import HttpRequest
from django.utils import timezone

from reservations.admin.navigation import Section
from reservations.models import Hotel
from reservations.staff.queries import hotels_of

_SESSION_KEY = "hotel"
# Forms name their hotel, since another tab may have switched since they were opened.
FORM_FIELD = "_hotel"


class StaffRequest(HttpRequest):
    """The type of a request that `own_hotels` has seen."""

    own_hotels: list[Hotel]


def staff_user(request: HttpRequest) -> User:
    """Return the signed-in user, typed as a User."""
    return cast(User, request.user)


def own_hotels(request: HttpRequest) -> list[Hotel]:
    """Return the hotels that the user works at, reading them once per request."""
    staff_request = cast(StaffRequest, request)
    if not hasattr(staff_request, "own_hotels"):
        staff_request.own_hotels = list(hotels_of(request.user))
    return staff_request.own_hotels


def current_hotel(request: HttpRequest) -> Hotel | None:
    """Return the hotel that the user is working in, or None if they have no hotel."""
    hotels = own_hotels(request)
    chosen = request.session.get(_SESSION_KEY)
    return next((hotel for hotel in hotels if hotel.pk == chosen), hotels[0] if hotels else None)


def switch_to(request: HttpRequest, hotel: Hotel) -> None:
    """Make this the user's current hotel, and activate its time zone."""
    if request.session.get(_SESSION_KEY) != hotel.pk and hotel != current_hotel(request):
        request.session[_SESSION_KEY] = hotel.pk
    timezone.activate(hotel.time_zone)


def path_to_hotel(model: type[models.Model]) -> str | None:
    """Return the lookup from a row to its hotel, such as `room_type__hotel`, or None if it has none."""
    if issubclass(model, Hotel):
        return "pk"
    if issubclass(model, User):
        return "hotels"
    parents = [field for field in model._meta.fields if isinstance(field, models.ForeignKey)]
    if any(field.name == "hotel" for field in parents):
        return "hotel"
    for field in parents:
        if not field.null and (rest := path_to_hotel(field.remote_field.model)):
            return f"{field.name}__{rest}"
    return None


def within(rows: QuerySet[Any], hotel: Hotel | None) -> QuerySet[Any]:
    """Filter rows to one hotel's. If their model belongs to no hotel, they all pass."""
    path = path_to_hotel(rows.model)
    if path is None:
        return rows
    return rows.filter(**{path: hotel.pk}) if hotel else rows.none()


class HotelChoicesMixin(BaseModelAdmin):
    """A mixin that limits the choices of a relation to the current hotel's rows."""

    def get_field_queryset(self, db: Any, db_field: Any, request: Any) -> QuerySet[Any]:
        rows = super().get_field_queryset(db, db_field, request)
        everything = db_field.related_model._default_manager.all() if rows is None else rows
        return within(everything, current_hotel(request))


class HotelAdmin(HotelChoicesMixin, admin.ModelAdmin):
    """A ModelAdmin that shows, offers and adds only the current hotel's rows."""

    section: Section | None = Section.SET_UP
    position = 50
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return within(super().get_queryset(request), current_hotel(request))

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        """Return the row, first switching hotel if it belongs to another of the user's own."""
        hotels = own_hotels(request)
        if len(hotels) > 1 and object_id.isdecimal() and (path := path_to_hotel(self.model)):
            owners = set(self.model._default_manager.filter(pk=object_id).values_list(path, flat=True))
            theirs = [hotel for hotel in hotels if hotel.pk in owners]
            if theirs and current_hotel(request) not in theirs:
                switch_to(request, theirs[0])
        return super().get_object(request, object_id, from_field)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        """Limit filters on relations to the current hotel. Django's own would list every hotel's rows."""

        def limited(list_filter: Any) -> Any:
            is_relation = (
                isinstance(list_filter, str) and get_fields_from_path(self.model, list_filter)[-1].is_relation
            )
            return (list_filter, admin.RelatedOnlyFieldListFilter) if is_relation else list_filter

        return [limited(list_filter) for list_filter in super().get_list_filter(request)]

    def has_add_permission(self, request: HttpRequest) -> bool:
        has_hotel = self.model is Hotel or current_hotel(request) is not None
        return has_hotel and super().has_add_permission(request)

    def get_form(
        self, request: HttpRequest, obj: Any = None, change: bool = False, **options: Any
    ) -> type[ModelForm]:
        """Return a form that fills in the row's hotel, and checks what must be unique within it."""
        form: Any = super().get_form(request, obj, change, **options)
        if path_to_hotel(self.model) != "hotel":
            return cast(type[ModelForm], form)
        model, constraints = self.model, self.get_hotel_constraints()

        class FormInHotel(form):  # type: ignore[misc]
            def __init__(self, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                if self.instance.hotel_id is None:
                    self.instance.hotel = current_hotel(request)

            def validate_unique(self) -> None:
                super().validate_unique()
                # Django skips a constraint on a column that is not on the form, so a code that the hotel
                # already uses would get past the form and fail in the database.
                unchecked = {column.name for column in model._meta.fields} - {"hotel", *self.cleaned_data}
                for constraint in constraints:
                    try:
                        constraint.validate(model, self.instance, exclude=unchecked)  # type: ignore[attr-defined]
                    except ValidationError as error:
                        self.add_error(None, error)

        return FormInHotel

    def get_hotel_constraints(self) -> list[models.UniqueConstraint]:
        """Return the unique constraints that include the hotel, for the form to check."""
        unique = (each for each in self.opts.constraints if isinstance(each, models.UniqueConstraint))
        return [constraint for constraint in unique if "hotel" in constraint.fields]

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*(super().get_exclude(request, obj) or ()), "hotel"]
