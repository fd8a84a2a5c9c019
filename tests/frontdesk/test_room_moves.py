import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from reservations.core.errors import BookingBusy, Invalid, StaleBooking
from reservations.core.states import Channel
from reservations.frontdesk import room_moves
from reservations.frontdesk.room_moves import MoveMethod, NeedsAgreement
from reservations.models import SPACES
from tests.builders import amend, book, cancel, left, make_hotel, request_amendment, run_saga, stay
from tests.holdings import block, check_in, desk_events, seats
from tests.inventory.scenes import add_type, guest_in, on_day, seen, unit


def rooms_of(*bookings):
    return ["".join(dict.fromkeys(seats(booking)[0].values())) for booking in bookings]


def move(booking, name, user, way=None):
    """Agrees to the way's plan, if one is named."""
    view, target = seen(booking), unit(booking.hotel, name)
    if way is None:
        return room_moves.move(view, target, user)
    (plan,) = (plan for plan in room_moves.proposals(view, target, user) if plan.method == way)
    return room_moves.move(view, target, user, way, plan.digest)


def test_a_move_pins_the_stay_names_the_clerk_and_happens_once(hotel, admin_user):
    booking = guest_in(hotel, "R1")
    view = seen(booking)
    for _ in range(2):
        room_moves.move(view, unit(hotel, "R2"), admin_user)
    assert set(booking.room_holds.values_list("unit__name", "pinned")) == {("R2", True)}
    (event,) = desk_events(booking).all()
    assert (event.user, event.details["from"], event.details["to"]) == (admin_user, "R1", "R2")


def test_a_page_that_is_out_of_date_changes_nothing(hotel, admin_user):
    booking = guest_in(hotel, "R1")
    view = seen(booking)
    move(booking, "R2", admin_user)
    with pytest.raises(Invalid, match="moved to R2"):
        room_moves.move(view, unit(hotel, "R3"), admin_user)
    with pytest.raises(Invalid, match="moved to R2"):
        room_moves.set_pinned(view, False, admin_user)
    view, change = seen(booking), request_amendment(booking, stay(0, 3))
    with pytest.raises(BookingBusy):
        room_moves.move(view, unit(hotel, "R3"), admin_user)
    run_saga(change)
    with pytest.raises(StaleBooking):
        room_moves.move(view, unit(hotel, "R3"), admin_user)
    assert rooms_of(booking) == ["R2"]
    cancel(booking)
    with pytest.raises(Invalid, match="no nights left"):
        room_moves.move(view, unit(hotel, "R3"), admin_user)


def test_of_two_clerks_who_put_two_guests_in_one_room_one_is_told_who_has_it(transactional_db, admin_user):
    hotel = make_hotel(rooms=3)
    guests = [guest_in(hotel, "R1", name="Ann"), guest_in(hotel, "R2", name="Bob")]
    together, target = threading.Barrier(2), unit(hotel, "R3")

    def clerk(view):
        together.wait()
        try:
            room_moves.move(view, target, admin_user)
        except NeedsAgreement as refusal:
            return str(refusal)
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        answers = list(pool.map(clerk, [seen(guest) for guest in guests]))
    winner = answers.index(None)
    assert f"{guests[winner].name} ({guests[winner].reference}) has R3" in answers[1 - winner]
    assert rooms_of(*guests) == [["R3", "R2"], ["R1", "R3"]][winner]


def test_a_swap_sent_twice_does_not_swap_back(hotel, admin_user):
    ann, bob, cho = guest_in(hotel, "R1", 0, 3), guest_in(hotel, "R2", 0, 1), guest_in(hotel, "R2", 1, 4)
    view, target = seen(ann), unit(hotel, "R2")
    swap = room_moves.proposals(view, target, admin_user)[0]
    assert (
        swap.method == MoveMethod.SWAP
        and rooms_of(ann, bob, cho) == ["R1", "R2", "R2"]
        and not desk_events(ann).exists()
    )
    for _ in range(2):
        room_moves.move(view, target, admin_user, MoveMethod.SWAP, swap.digest)
    assert rooms_of(ann, bob, cho) == ["R2", "R1", "R1"]


def test_a_swap_agreed_with_one_guest_is_not_made_with_another(hotel, admin_user):
    ann, bob = guest_in(hotel, "R1"), guest_in(hotel, "R2")
    view, target = seen(ann), unit(hotel, "R2")
    swap = room_moves.proposals(view, target, admin_user)[0]
    cancel(bob)
    cho = guest_in(hotel, "R2")
    with pytest.raises(NeedsAgreement):
        room_moves.move(view, target, admin_user, MoveMethod.SWAP, swap.digest)
    assert rooms_of(ann, cho) == ["R1", "R2"]


def test_where_a_swap_would_not_fit_the_other_guest_can_go_elsewhere(hotel, admin_user):
    ann, bob = guest_in(hotel, "R1", 0, 2), guest_in(hotel, "R2", 0, 4)
    guest_in(hotel, "R1", 2, 4, pinned=True)
    assert [plan.method for plan in room_moves.proposals(seen(ann), unit(hotel, "R2"), admin_user)] == [
        MoveMethod.MAKE_ROOM
    ]
    move(ann, "R2", admin_user, MoveMethod.MAKE_ROOM)
    assert rooms_of(ann, bob) == ["R2", "R3"] and desk_events(bob).get().user == admin_user


def test_nobody_goes_into_a_room_that_is_out_of_order_or_too_small(hotel, admin_user):
    add_type(hotel, "single", "T1", max_guests=1)
    booking = guest_in(hotel, "R1")
    block(hotel, "R2", 1)
    for name, reason in (("R2", "out of order"), ("T1", "sleeps at most 1")):
        with pytest.raises(Invalid, match=reason):
            move(booking, name, admin_user)
        assert room_moves.proposals(seen(booking), unit(hotel, name), admin_user) == []
    alone = guest_in(hotel, "R3", adults=1)
    move(alone, "T1", admin_user, MoveMethod.IF_FREE)
    assert room_moves.proposals(seen(alone), unit(hotel, "R1"), admin_user)[0].method == MoveMethod.MAKE_ROOM
    with pytest.raises(Invalid, match="sleeps at most 1"):
        amend(alone, stay(adults=2))


def test_an_upgrade_is_agreed_first_keeps_the_price_and_frees_the_room_that_was_sold(hotel, admin_user):
    booking = guest_in(hotel, "R1")
    with pytest.raises(NeedsAgreement):
        move(booking, "S1", admin_user)
    move(booking, "S1", admin_user, MoveMethod.IF_FREE)
    booking.refresh_from_db()
    assert (rooms_of(booking), booking.total, left(hotel)[0][0]) == (["S1"], 20000, 3)


def test_an_upgraded_stay_is_extended_in_its_new_type_even_with_the_old_one_sold_out(hotel, admin_user):
    add_type(hotel, "villa", "V1", "V2")
    booking, neighbour = guest_in(hotel, "R1"), guest_in(hotel, "R1", 2, 4)
    for upgraded in (booking, neighbour):
        move(upgraded, "V1", admin_user, MoveMethod.IF_FREE)
    room_moves.set_pinned(seen(booking), True, admin_user)
    assert book(hotel, stay(0, 4, rooms=3)).status == "confirmed"
    booking = amend(booking, stay(1, 3))
    assert (seats(booking), rooms_of(neighbour), booking.total) == ([{1: "V1", 2: "V1"}], ["V2"], 20000)
    assert seats(cancel(booking)) == []


def test_a_move_in_mid_stay_leaves_past_nights_and_survives_an_extension(hotel, admin_user):
    booking = check_in(guest_in(hotel, "R1", 0, 3))
    guest_in(hotel, "R2", 0, 1)
    with on_day(1):
        move(booking, "R2", admin_user)
        amend(booking, stay(0, 4), channel=Channel.DESK)
    assert seats(booking) == [{0: "R1", 1: "R2", 2: "R2", 3: "R2"}]


def test_a_guest_is_not_moved_in_with_one_who_has_yet_to_check_out(hotel, admin_user):
    booking = check_in(guest_in(hotel, "R1", 0, 3))
    check_in(guest_in(hotel, "R2", 0, 1, name="Bob"))
    with on_day(1, hour=8), pytest.raises(Invalid, match="Bob has not checked out"):
        move(booking, "R2", admin_user)


def test_a_guest_who_comes_after_midnight_can_still_be_given_another_room(hotel, admin_user):
    booking = guest_in(hotel, "R1", 0, 1)
    with on_day(1, hour=0):
        move(booking, "R2", admin_user)
    assert seats(booking) == [{0: "R2"}]


def test_packing_leaves_a_pinned_stay_until_it_is_unpinned(hotel, admin_user):
    booking = guest_in(hotel, "R1")
    for _ in range(2):
        room_moves.set_pinned(seen(booking), True, admin_user)
    assert book(hotel, stay(room="R1"), channel=Channel.DESK).status == "rejected"
    room_moves.set_pinned(seen(booking), False, admin_user)
    assert book(hotel, stay(room="R1"), channel=Channel.DESK).status == "confirmed"
    assert [event.kind for event in desk_events(booking).all()] == ["pinned", "unpinned", "moved"]


def test_a_car_moves_to_another_space(hotel, admin_user):
    booking = guest_in(hotel, "R1", cars=1)
    room_moves.move(seen(booking, SPACES), unit(hotel, "P2", SPACES), admin_user)
    assert seats(booking, SPACES) == [{0: "P2", 1: "P2"}] and rooms_of(booking) == ["R1"]
