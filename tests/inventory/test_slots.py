from dataclasses import replace

from reservations.inventory.slots import assign_slots
from tests.pricing.catalogues import stay


def test_rooms_listed_in_another_order_keep_their_slots():
    short, long = stay(10, 11).rooms[0], stay(10, 14).rooms[0]
    sold = assign_slots(replace(stay(10, 14), rooms=(short, long)))
    changed = assign_slots(
        replace(sold, rooms=(replace(long, adults=1), stay(13, 14).rooms[0], short)), sold, 3
    )
    assert [room.slot for room in changed.rooms] == [2, 3, 1]
