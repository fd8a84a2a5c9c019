"""One sitting of changes to a hotel's set-up: its lock, and the history that it leaves."""

import datetime as dt
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Model

from reservations.core.db import locks
from reservations.models import Hotel, Rate, RoomPhoto, SetupChange, SharingSupplement
from reservations.models.inventory import Offer

Action = SetupChange.Action
Source = SetupChange.Source

_NOT_RECORDED = ("id", "hotel", "room_type", "image", "position")


@dataclass
class SetupEdit:
    hotel: Hotel
    source: Source
    user: User | None
    changes: list[SetupChange] = field(default_factory=list)

    def note(
        self, action: Action, model: type[Model], name: str, values: Iterable[tuple[str, Any, Any]] = ()
    ) -> None:
        self.changes.append(
            SetupChange(
                hotel=self.hotel,
                user=self.user,
                source=self.source,
                action=action,
                subject=model.__name__,
                name=name,
                values=[[key, _plain(before), _plain(after)] for key, before, after in values],
            )
        )

    def note_row(self, before: Model | None, after: Model | None) -> None:
        """Records an addition, a change or a removal, unless nothing differs."""
        row = after or before
        assert row
        old, new = _values(before), _values(after)
        values = [(key, old.get(key), new.get(key)) for key in old | new]
        if before and after:
            action, values = Action.CHANGED, [value for value in values if value[1] != value[2]]
            if not values:
                return
        else:
            action = Action.ADDED if after else Action.REMOVED
            values = [value for value in values if _worth_listing(row, value[0])]
        self.note(action, type(row), name_of(row), values)


@contextmanager
def editing(hotel: Hotel, source: Source, user: User | None = None) -> Iterator[SetupEdit]:
    """All or nothing. The journal's hotel is as it is now, which the caller's copy may not be."""
    with locks.setup_locked(hotel.pk):
        edit = SetupEdit(Hotel.objects.get(pk=hotel.pk), source, user)
        rooms_before = list(hotel.rooms.values_list("pk", flat=True))
        yield edit
        _date_rooms(edit.hotel, rooms_before)
        SetupChange.objects.bulk_create(edit.changes, batch_size=500)


def _date_rooms(hotel: Hotel, rooms_before: list[int]) -> None:
    """So that adding or retiring a room leaves past occupancy as it was."""
    if hotel.bookings.exists():
        hotel.rooms.exclude(pk__in=rooms_before).update(added_on=hotel.today())
        hotel.rooms.filter(retired=True, retired_on=None).update(retired_on=hotel.today())
        hotel.rooms.in_service().exclude(retired_on=None).update(retired_on=None)


def name_of(row: Model) -> str:
    """The same in every language."""
    match row:
        case Offer():
            return row.code
        case Hotel():
            return row.slug
        case Rate():
            return f"{row.room_type.code} {row.first_night} – {row.last_night}"
        case SharingSupplement():
            return f"{row.room_type.code} × {row.guests}"
        case RoomPhoto():
            return f"{row.room_type.code} {row.position + 1}"
    return str(getattr(row, "name", row))


def spans(nights: Iterable[dt.date]) -> str:
    """Runs of consecutive nights, each as its first and last."""
    runs = groupby(enumerate(sorted(nights)), key=lambda pair: pair[1].toordinal() - pair[0])
    listed = ([night for _, night in run] for _, run in runs)
    return ", ".join(f"{run[0]} – {run[-1]}" if len(run) > 1 else str(run[0]) for run in listed)


def _values(row: Model | None) -> dict[str, Any]:
    fields = row._meta.fields if row else ()
    return {
        f.name: _plain(getattr(row, f.name)) for f in fields if f.editable and f.name not in _NOT_RECORDED
    }


def _worth_listing(row: Model, key: str) -> bool:
    column: Any = row._meta.get_field(key)
    return bool(column.is_relation or getattr(row, key) != column.get_default())


def _plain(value: object) -> str | bool | None:
    match value:
        case None | bool():
            return value
        case Decimal():
            return f"{value.normalize():f}"
        case dt.time():
            return f"{value:%H:%M}"
        case list():
            return ", ".join(str(_plain(item)) for item in value)
        case Offer():
            return value.code
    return str(value)
