"""Keeps a unit that is out of order off sale when the guest who was in the way gives it up."""

from reservations.models import Block, UnitKind


def take_freed_nights(kind: UnitKind, hotel_id: int) -> None:
    """Give each block the nights that it waits for and that are now free. Hold the hotel's lock."""
    for block in Block.objects.filter(hotel_id=hotel_id, ended_at=None).exclude(awaited=[]):
        if own := kind.holds.objects.filter(block=block).first():
            held = kind.holds.objects.filter(unit=own.unit_id, night__in=block.awaited)
            still_held = set(held.values_list("night", flat=True))
            kind.holds.objects.bulk_create(
                kind.holds(unit_id=own.unit_id, night=night, block=block)
                for night in block.awaited
                if night not in still_held
            )
            block.awaited = sorted(still_held)
            block.save(update_fields=["awaited"])
