import uuid

import pytest

from reservations.core.errors import Invalid
from reservations.frontdesk import room_moves
from reservations.inventory import out_of_order
from reservations.models import ROOMS, SPACES
from tests.builders import amend, book, cancel, day, left, stay
from tests.holdings import check_in, seats
from tests.inventory.scenes import guest_in, on_day, seen, unit


def take_out(hotel, name, first, last, user, *, kind=ROOMS, key=None, note="Leak", **options):
    repairs = out_of_order.OutOfOrderRequest(kind, unit(hotel, name, kind), day(first), day(last), note)
    return out_of_order.take_out(repairs, user, key or uuid.uuid4().hex, **options)


def blocked(hotel):
    return sorted(
        (hold.night - day(0)).days for block in hotel.blocks.all() for hold in block.room_holds.all()
    )


def test_stays_in_the_way_are_moved_and_named(hotel, admin_user):
    booking = guest_in(hotel, "R1", 0, 3)
    (move,) = take_out(hotel, "R1", 1, 2, admin_user).moved
    assert (move.booking, move.user) == (booking, admin_user)
    assert set(seats(booking)[0].values()) == {move.details["to"]} != {"R1"}
    assert [rooms for rooms, _, _ in left(hotel, 0, 4)] == [2, 1, 1, 3]


def test_those_who_cannot_move_are_named_and_nothing_changes_until_staff_say_so(hotel, admin_user):
    here, movable = check_in(guest_in(hotel, "R1", 0, 1)), guest_in(hotel, "R1", 1, 2)
    pinned, sold_out = guest_in(hotel, "R1", 2, 3, pinned=True), guest_in(hotel, "R1", 3, 4)
    book(hotel, stay(3, 4, rooms=2))
    with pytest.raises(out_of_order.GuestsInTheWay) as refusal:
        take_out(hotel, "R1", 0, 4, admin_user)
    assert [bar.booking for bar in refusal.value.stuck] == [here, pinned, sold_out]
    assert seats(movable) == [{1: "R1"}] and not hotel.blocks.exists()

    result = take_out(hotel, "R1", 0, 4, admin_user, around_guests=True)
    assert [move.booking for move in result.moved] == [movable] and len(result.stuck) == 3
    assert blocked(hotel) == [1, 4]


def test_a_block_can_be_lengthened_by_another_over_it(hotel, admin_user):
    take_out(hotel, "R1", 1, 2, admin_user)
    guest_in(hotel, "R1", 3, 5)
    take_out(hotel, "R1", 0, 3, admin_user)
    assert blocked(hotel) == [0, 1, 2, 3]


def test_putting_back_keeps_past_nights_and_a_form_sent_again_does_not_undo_it(hotel, admin_user):
    for _ in range(2):
        take_out(hotel, "R1", 0, 3, admin_user, key="once")
    with on_day(2):
        for _ in range(2):
            out_of_order.put_back_in_order(hotel.blocks.get(), admin_user)
        take_out(hotel, "R1", 0, 3, admin_user, key="once")
    assert blocked(hotel) == [0, 1] and hotel.blocks.get().ended_by == admin_user


def test_a_space_is_taken_out_in_the_same_way(hotel, admin_user):
    booking = guest_in(hotel, "R1", cars=1)
    take_out(hotel, "P1", 0, 0, admin_user, kind=SPACES)
    assert seats(booking, SPACES) == [{0: "P2", 1: "P2"}]
    assert book(hotel, stay(cars=1)).status == "rejected"


@pytest.mark.parametrize(
    ("first", "last", "note", "field"),
    [(-40, 0, "x", "first"), (2, 1, "x", "last_night"), (0, 365, "x", "last_night"), (0, 0, " ", "note")],
)
def test_a_block_that_makes_no_sense_names_its_field(hotel, admin_user, first, last, note, field):
    with pytest.raises(Invalid) as refusal:
        take_out(hotel, "R1", first, last, admin_user, note=note)
    assert [problem.field for problem in refusal.value.problems] == [field]


def test_nights_that_a_guest_in_the_way_gives_up_do_not_go_on_sale(hotel, admin_user):
    moving, cancelling, changing = (guest_in(hotel, "R1", n, n + 2, pinned=True) for n in (1, 3, 5))
    take_out(hotel, "R1", 0, 6, admin_user, around_guests=True)
    room_moves.move(seen(moving), unit(hotel, "R2"), admin_user)
    assert blocked(hotel) == [0, 1, 2]
    cancel(cancelling)
    amend(changing, stay(6, 7))
    assert blocked(hotel) == [0, 1, 2, 3, 4, 5]
    out_of_order.put_back_in_order(hotel.blocks.get(), admin_user)
    cancel(changing)
    assert blocked(hotel) == []
