"""Keeps everyone new out of a room or a space that is out of order, whoever was in it."""

import datetime as dt
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from reservations.core.dates import ONE_DAY, nights_between
from reservations.models import Block, Hotel, UnitKind


def open_blocks(kind: UnitKind, **filters: Any) -> QuerySet[Block]:
    return Block.objects.filter(ended_at=None, **{f"{kind.noun}__isnull": False}, **filters)


def holds_in_the_way(kind: UnitKind, **filters: Any) -> dict[int, Block]:
    """Return the block that each guest's hold is in the way of, by the hold's id."""
    return {
        hold: block
        for block in open_blocks(kind, **filters).exclude(in_the_way=[])
        for hold in block.in_the_way
    }


def release(kind: UnitKind, holds: QuerySet[Any], hotel: Hotel) -> None:
    """Delete holds, and keep those nights off sale where the unit is out of order. Hold the hotel's lock."""
    today = hotel.today()
    under = holds.filter(
        unit=OuterRef(kind.noun), night__gte=OuterRef("first_night"), night__lte=OuterRef("last_night")
    )
    waiting = list(_blocks_from(kind, hotel, today).filter(Exists(under)))
    holds.delete()
    _take_free_nights(kind, waiting, today)


def take_free_nights(kind: UnitKind, hotel: Hotel) -> None:
    """Give each block those of its nights to come that nobody holds. Hold the hotel's lock."""
    today = hotel.today()
    _take_free_nights(kind, _blocks_from(kind, hotel, today), today)


def _blocks_from(kind: UnitKind, hotel: Hotel, today: dt.date) -> QuerySet[Block]:
    return open_blocks(kind, hotel=hotel, last_night__gte=today).order_by("id")


def _take_free_nights(kind: UnitKind, blocks: Iterable[Block], today: dt.date) -> None:
    for block in blocks:
        assert block.first_night and block.last_night
        unit_id, first = getattr(block, f"{kind.noun}_id"), max(today, block.first_night)
        nights = nights_between(first, block.last_night + ONE_DAY)
        held: set[dt.date] = set(
            kind.holds.objects.filter(unit=unit_id, night__in=nights).values_list("night", flat=True)
        )
        kind.holds.objects.bulk_create(
            kind.holds(unit_id=unit_id, night=night, block=block) for night in nights if night not in held
        )
