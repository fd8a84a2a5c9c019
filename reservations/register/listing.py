"""The register for a period, as the rows of a page or a file."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from reservations.core.encryption import decrypted
from reservations.core.spreadsheets.writing import Value
from reservations.core.states import HOLDING
from reservations.models import Booking, Hotel, RegisterEntry
from reservations.register.countries import country_names
from reservations.register.forms import label_of
from reservations.register.party import Person
from reservations.register.queries import Register, registers_of
from reservations.register.rules import COLUMNS, rules_of

BATCH = 200


class Listing:
    """The entries of everyone whose stay touches the period. `rooms` must have `room_name`."""

    def __init__(
        self, hotel: Hotel, first: dt.date, last: dt.date, rooms: QuerySet[Any], *, with_numbers: bool
    ) -> None:
        self.hotel, self.first, self.last, self.rooms = hotel, first, last, rooms
        self.language = translation.get_language()
        self.bookings = hotel.bookings.filter(status__in=HOLDING, check_in__lte=last, check_out__gte=first)
        # As a subquery it is thought to have thousands of rows, and every entry is read instead.
        self.ids = list(self.bookings.order_by("check_in", "pk").values_list("pk", flat=True))
        entries, asked = RegisterEntry.objects.filter(booking__in=self.ids), rules_of(hotel).columns
        # A detail that is no longer asked for is still part of the entries that have it.
        counts = entries.aggregate(**{f"has_{name}": Count("pk", filter=_filled(name)) for name in COLUMNS})
        self.columns = [
            name
            for name in COLUMNS
            if (name in asked or counts[f"has_{name}"]) and (with_numbers or name != "document_number")
        ]

    @property
    def header(self) -> list[str]:
        stay = [_("Reference"), _("Room"), _("Check-in"), _("Check-out"), _("Status")]
        return [*stay, *map(label_of, self.columns), _("Remarks")]

    def rows(self) -> Iterator[tuple[Booking, list[Value]]]:
        """Yield each person's booking and cells, in order of arrival."""
        has_entries = Exists(RegisterEntry.objects.filter(booking=OuterRef("pk")))
        found = self.bookings.filter(has_entries).order_by("check_in", "pk").only("reference", "hotel")
        for start in range(0, len(self.ids), BATCH):
            bookings = list(found.filter(pk__in=self.ids[start : start + BATCH]))
            with translation.override(self.language):
                rows = [
                    (register.booking, self._cells(register, person, person.room))
                    for register in registers_of(self.hotel, bookings, self.rooms).values()
                    for person in register.people
                    if person.entry.pk
                    and person.room
                    and person.room.check_in <= self.last
                    and person.room.check_out >= self.first
                ]
            yield from rows

    def _cells(self, register: Register, person: Person, room: Any) -> list[Value]:
        remark = _("Incomplete") if register.missing(person) else ""
        return [
            register.booking.reference,
            room.room_name,
            room.check_in,
            room.check_out,
            str(room.get_state_display()),
            *(self._cell(name, getattr(person.entry, name)) for name in self.columns),
            remark if person.place else _("Beyond the booked party"),
        ]

    def _cell(self, column: str, value: Any) -> Value:
        if not value:
            return ""
        if column == "document_number":
            return decrypted(value) or _("Unreadable: the secret key has changed")
        if column in ("residence", "nationality"):
            return country_names(self.language).get(value, str(value))
        return _("Yes") if value is True else value


def _filled(column: str) -> Q:
    return ~Q(**{column: getattr(RegisterEntry(), column)})
