"""A stay that fits only if others change rooms is sold, and those who may not move never do."""

import random

import pytest
import time_machine
from django.db import transaction

from reservations.core.states import Channel
from reservations.inventory.room_assignment.queries import free_units, most_that_fit
from reservations.models import ROOMS, SPACES
from tests.builders import book, day, make_hotel, stay
from tests.holdings import block, check_in, desk_events, put_in, seats

pytestmark = pytest.mark.django_db
both_kinds = pytest.mark.parametrize("kind", [ROOMS, SPACES], ids=["rooms", "spaces"])
NAMES = {ROOMS: ("R1", "R2"), SPACES: ("P1", "P2")}


def staggered(kind=ROOMS, *, pinned=False):
    """Each night has a unit free, but neither unit is free on all of them."""
    hotel = make_hotel(rooms=2 if kind is ROOMS else 5, spaces=5 if kind is ROOMS else 2)
    early = put_in(book(hotel, stay(0, 1, cars=1)), NAMES[kind][0], kind, pinned=pinned)
    late = put_in(book(hotel, stay(1, 2, cars=1)), NAMES[kind][1], kind, pinned=pinned)
    return hotel, early, late


@both_kinds
def test_one_stay_moves_to_make_room_and_the_move_is_on_its_record(kind):
    hotel, early, late = staggered(kind)
    before = {each: seats(each, kind)[0] for each in (early, late)}
    booking = book(hotel, stay(0, 2, cars=1))
    assert len(set(seats(booking, kind)[0].values())) == 1
    (moved,) = [each for each in before if seats(each, kind)[0] != before[each]]
    (was,), (now,) = before[moved].values(), seats(moved, kind)[0].values()
    assert [(event.kind, event.details) for event in desk_events(moved).all()] == [
        ("moved", {"step": kind.step, "slot": 1, "from": was, "to": now, "cause": "packing"})
    ]
    assert not desk_events(booking).exists()


@both_kinds
def test_pinned_stays_never_move(kind):
    hotel, early, late = staggered(kind, pinned=True)
    assert book(hotel, stay(0, 2, cars=1)).status == "rejected"
    assert seats(early, kind) + seats(late, kind) == [{0: NAMES[kind][0]}, {1: NAMES[kind][1]}]


@both_kinds
def test_blocks_never_move(kind):
    hotel = make_hotel(spaces=2)
    for night, name in enumerate(NAMES[kind]):
        block(hotel, name, night, kind=kind)
    assert book(hotel, stay(0, 2, cars=1)).status == "rejected"


@both_kinds
@pytest.mark.parametrize(("arrived", "status"), [(True, "rejected"), (False, "confirmed")])
def test_a_guest_or_car_that_has_arrived_never_moves(kind, arrived, status):
    hotel, early, late = staggered(kind)
    put_in(late, NAMES[kind][1], kind, pinned=True)
    if arrived:
        check_in(early)
    with time_machine.travel(day(0)):
        assert book(hotel, stay(0, 2, cars=1)).status == status
    assert seats(early, kind) == [{0: NAMES[kind][not arrived]}]


def test_a_stay_that_has_begun_is_left_alone_even_if_nobody_checked_it_in():
    hotel = make_hotel()
    begun = book(hotel, stay(0, 2))
    block(hotel, "R2", 2)
    with time_machine.travel(day(1)):
        assert book(hotel, stay(1, 3)).status == "rejected"
    assert seats(begun) == [{0: "R1", 1: "R1"}]


def test_a_move_may_reach_far_beyond_the_dates_asked_for():
    hotel = make_hotel()
    long = put_in(book(hotel, stay(1, 60)), "R2")
    put_in(book(hotel, stay(0, 1)), "R1", pinned=True)
    assert seats(book(hotel, stay(0, 2))) == [{0: "R2", 1: "R2"}]
    assert set(seats(long)[0].values()) == {"R1"}


def test_most_that_fit_is_what_a_booking_gets():
    chance, hotel = random.Random(7), make_hotel(rooms=4)
    twin, answers = hotel.room_types.get(), []
    for _ in range(18):
        first = chance.randrange(12)
        named = chance.choice(["", "", "R2", "R3", "R4"])
        book(hotel, stay(first, first + chance.randint(1, 2), room=named), channel=Channel.DESK)
        first = chance.randrange(10)
        leaving = first + chance.randint(2, 6)
        most = most_that_fit(ROOMS, twin.pk, day(first), day(leaving), 4, hotel.today())
        answers.append((most, free_units(ROOMS, twin.pk, day(first), day(leaving)).count()))
        with transaction.atomic():
            assert book(hotel, stay(first, leaving, rooms=most + 1)).status == "rejected"
            transaction.set_rollback(True)
        with transaction.atomic():
            assert not most or book(hotel, stay(first, leaving, rooms=most)).status == "confirmed"
            transaction.set_rollback(True)
    assert any(most > free for most, free in answers), "no case needed a move"
