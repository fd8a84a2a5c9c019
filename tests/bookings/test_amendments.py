"""An amendment takes only what is new, switches, then gives back; refused, it leaves no trace."""

import random
from collections import Counter
from dataclasses import replace
from functools import partial

import pytest

from reservations.bookings.queries import latest_operation
from reservations.bookings.saga import dead_letters, settling
from reservations.bookings.saga import services as saga
from reservations.core.errors import BookingBusy, Refused, StaleBooking
from reservations.core.states import STOCK_STEPS, Channel, Step
from reservations.models import ROOMS, SPACES, RoomHold
from tests.builders import (
    amend,
    book,
    cancel,
    ledger_of,
    left,
    make_hotel,
    request_amendment,
    request_cancellation,
    run_saga,
    stay,
)
from tests.holdings import block, check_in, desk_events, put_in, rooms_on, seats, snapshot

pytestmark = pytest.mark.django_db
OLD, SHIFTED = stay(0, 2, portions=2, cars=1), stay(1, 3, portions=2, cars=1)
LEFT_OLD, LEFT_SHIFTED = [(0, 0, 0), (0, 2, 0), (1, 2, 1)], [(1, 2, 1), (0, 0, 0), (0, 2, 0)]


@pytest.fixture
def inn():
    """Has just enough for one stay."""
    return make_hotel(rooms=1, portions=2, spaces=1)


def reason(booking):
    return latest_operation(booking).reason


def test_only_the_difference_is_taken_and_only_the_difference_given_back():
    hotel = make_hotel(rooms=3, portions=5, spaces=3)
    booking = book(hotel, stay(0, 2, portions=2, cars=2))
    kept = set(RoomHold.objects.values_list("pk", flat=True))
    operation = request_amendment(booking, stay(0, 3, portions=3, cars=1))
    for step in STOCK_STEPS:
        saga.reserve(operation.uuid, step)
    assert left(hotel, 0, 3) == [(2, 2, 1), (2, 5, 1), (2, 5, 2)]
    run_saga(operation)
    assert left(hotel, 0, 3) == [(2, 2, 2), (2, 5, 2), (2, 5, 2)]
    assert kept < set(RoomHold.objects.values_list("pk", flat=True))
    assert ledger_of(operation)[4:] == [
        "release parking: done",
        "release dinner: nothing",
        "release room: nothing",
    ]


def test_a_stay_shifts_by_a_day_inside_the_last_room(inn):
    booking = amend(book(inn, OLD), SHIFTED)
    assert (reason(booking), left(inn, 0, 3)) == ("", LEFT_SHIFTED)


@pytest.mark.parametrize(
    ("rooms", "before", "after"),
    [
        (1, [(0, 2), (2, 4)], [(0, 4)]),
        (1, [(0, 4)], [(0, 2), (2, 4)]),
        (1, [(0, 1), (1, 4)], [(0, 3), (3, 4)]),
        (2, [(0, 3), (1, 4)], [(0, 4), (1, 3)]),
        (2, [(0, 2), (0, 2)], [(0, 1), (1, 2), (0, 3)]),
    ],
    ids=["merged", "split", "boundary moved", "dates exchanged", "split and extended"],
)
def test_a_booking_reshapes_its_own_rooms_and_spaces_in_a_full_hotel(rooms, before, after):
    hotel = make_hotel(rooms=rooms, spaces=rooms)
    booking = amend(book(hotel, rooms_on(*before, cars=True)), rooms_on(*after, cars=True))
    assert reason(booking) == ""
    for kind in (ROOMS, SPACES):
        assert sorted((min(line), max(line) + 1) for line in seats(booking, kind)) == sorted(after)
        assert all(len(set(line.values())) == 1 for line in seats(booking, kind))


def test_a_guest_in_house_merges_two_lines_and_stays_in_the_room(inn):
    booking = book(inn, rooms_on((0, 2), (2, 4)))
    check_in(booking)
    assert seats(amend(booking, stay(0, 4), channel=Channel.DESK)) == [dict.fromkeys(range(4), "R1")]


def test_a_shift_fits_even_if_no_room_is_free_for_both_the_old_nights_and_the_new():
    hotel = make_hotel()
    booking = book(hotel, stay(0, 2))
    block(hotel, "R1", 2)
    block(hotel, "R2", 0)
    assert seats(amend(booking, stay(1, 3))) == [{1: "R2", 2: "R2"}]
    assert desk_events(booking).get().details["cause"] == "amendment"


def test_a_guest_in_house_is_not_extended_into_another_room():
    hotel = make_hotel()
    booking = book(hotel, stay(0, 2))
    check_in(booking)
    block(hotel, "R1", 2)
    assert reason(amend(booking, stay(0, 3), channel=Channel.DESK)) == "room_sold_out"
    assert seats(booking) == [{0: "R1", 1: "R1"}]


def test_a_room_that_staff_name_in_an_amendment_is_cleared_and_pinned():
    hotel = make_hotel(rooms=3)
    booking, other = book(hotel, stay(0, 2)), book(hotel, stay(0, 2))
    wanted = replace(stay(0, 2), rooms=stay(0, 2).rooms + stay(0, 2, room="R2").rooms)
    amend(booking, wanted, channel=Channel.DESK)
    assert {hold.unit.name for hold in booking.room_holds.filter(pinned=True)} == {"R2"}
    assert seats(other) == [{0: "R3", 1: "R3"}]


@pytest.mark.parametrize("pinned", [False, True])
def test_a_refused_change_leaves_booking_price_and_everybodys_room_as_they_were(pinned):
    hotel = make_hotel(rooms=2, spaces=1)
    booking, other = book(hotel, stay(0, 2, portions=2)), book(hotel, stay(2, 4, cars=1))
    put_in(booking, "R1", pinned=pinned)
    # The longer stay would need someone to change rooms.
    assert seats(booking)[0][1] == seats(other)[0][2]
    before = [(snapshot(each), seats(each)) for each in (booking, other)], left(hotel, 0, 4)
    amend(booking, stay(0, 3, portions=4, cars=1))
    assert reason(booking) == "parking_full"
    assert ([(snapshot(each), seats(each)) for each in (booking, other)], left(hotel, 0, 4)) == before


def test_a_pin_placed_just_before_the_switch_refuses_the_change_cleanly():
    hotel = make_hotel()
    booking, other = put_in(book(hotel, stay(0, 2)), "R1", pinned=True), book(hotel, stay(2, 4))
    before = snapshot(booking)
    operation = request_amendment(booking, stay(0, 3))
    saga.reserve(operation.uuid, Step.ROOM)
    put_in(other, "R1", pinned=True)
    with pytest.raises(Refused, match="room_sold_out"):
        saga.confirm(operation.uuid)
    saga.release(operation.uuid, Step.ROOM)
    assert (snapshot(booking), seats(booking)) == (before, [{0: "R1", 1: "R1"}])


@pytest.mark.parametrize("then", ["carries on", "gives up"])
@pytest.mark.parametrize("taken", range(8))
def test_a_stop_at_any_point_leaves_the_old_booking_or_the_new(inn, taken, then):
    booking = book(inn, OLD)
    old = snapshot(booking)
    operation = request_amendment(booking, SHIFTED)
    releases = [partial(saga.release, step=step) for step in reversed(STOCK_STEPS)]
    moves = [*(partial(saga.reserve, step=step) for step in STOCK_STEPS), saga.confirm, *releases]
    for move in moves[:taken]:
        move(operation.uuid)
    switched = taken >= 4
    assert (snapshot(booking) != old) == switched
    assert {1, 2 if switched else 0} <= seats(booking)[0].keys() & seats(booking, SPACES)[0].keys()

    for move in moves if then == "carries on" else releases:
        move(operation.uuid)
    settling.settle(operation.uuid)
    if switched or then == "carries on":
        _, version, total, now, lines, _ = snapshot(booking)
        assert (version, now.check_in, now.portions()) == (2, SHIFTED.check_in, SHIFTED.portions())
        assert (total, min(line.night for line in lines)) == (27000, SHIFTED.check_in)
        assert left(inn, 0, 3) == LEFT_SHIFTED
    else:
        assert (snapshot(booking), left(inn, 0, 3)) == (old, LEFT_OLD)


def test_a_second_change_is_turned_down_while_the_first_runs_and_as_stale_afterwards(inn):
    booking = book(inn, OLD)
    first = request_amendment(booking, SHIFTED, version=1)
    seconds = [partial(request_amendment, booking, stay(0, 1)), partial(request_cancellation, booking)]
    for error in (BookingBusy, StaleBooking):
        for second in seconds:
            with pytest.raises(error):
                second(version=1)
        run_saga(first)
    assert left(inn, 0, 3) == LEFT_SHIFTED


def leave_undone(booking, wanted):
    """An amendment that reserved everything and failed, with every undo dead-lettered."""
    operation = request_amendment(booking, wanted)
    for step in operation.steps:
        saga.reserve(operation.uuid, Step(step))
    settling.settle(operation.uuid)
    assert operation.dead_letters.count() == len(operation.steps)
    return lambda: [saga.release(operation.uuid, Step(step)) for step in operation.steps]


@pytest.mark.parametrize("lands_after", range(6))
def test_a_dead_lettered_undo_never_takes_away_what_a_later_amendment_needs(inn, lands_after):
    booking = book(inn, OLD)
    late_undo = leave_undone(booking, SHIFTED)
    operation = request_amendment(booking, SHIFTED)
    moves = [partial(saga.reserve, operation.uuid, step) for step in STOCK_STEPS]
    moves += [partial(saga.confirm, operation.uuid), partial(run_saga, operation)]
    moves.insert(lands_after, late_undo)
    for move in moves:
        move()
    assert (reason(booking), left(inn, 0, 3)) == ("", LEFT_SHIFTED)


def test_a_dead_lettered_undo_keeps_nothing_for_a_later_amendment_that_never_gets_that_far(inn):
    booking = book(inn, OLD)
    late_undo = leave_undone(booking, SHIFTED)
    block(inn, "R1", 3)
    operation = request_amendment(booking, stay(1, 4, portions=2, cars=1))
    late_undo()
    assert reason(run_saga(operation)) == "room_sold_out"
    assert left(inn, 0, 3) == LEFT_OLD


def test_stock_adopted_from_a_dead_letter_gets_a_letter_of_its_own_if_that_undo_fails_too(inn):
    booking = book(inn, stay(0, 2))
    late_undo = leave_undone(booking, stay(0, 3))
    operation = request_amendment(booking, stay(0, 3))
    saga.reserve(operation.uuid, Step.ROOM)
    late_undo()
    settling.settle(operation.uuid)
    assert dead_letters.take_over(operation.uuid, Step.ROOM, "") is not None
    assert operation.dead_letters.get().created_at <= latest_operation(booking).settled_at


def test_a_booking_is_not_turned_away_by_its_own_dead_letter():
    hotel = make_hotel(rooms=2)
    booking = book(hotel, stay(0, 1))
    late_undo = leave_undone(booking, stay(0, 1, rooms=2))
    assert reason(amend(booking, stay(0, 1, rooms=2))) == ""
    late_undo()
    assert sorted(line[0] for line in seats(booking)) == ["R1", "R2"]


def test_a_dead_lettered_undo_after_a_cancellation_spares_the_next_guest(inn):
    booking = book(inn, OLD)
    late_undo = leave_undone(booking, SHIFTED)
    cancel(booking)
    assert book(inn, SHIFTED).status == "confirmed"
    late_undo()
    assert left(inn, 0, 3) == LEFT_SHIFTED


def test_an_amendment_succeeds_exactly_when_every_night_has_enough_rooms():
    chance, hotel = random.Random(4), make_hotel(rooms=3)

    def spans():
        firsts = [chance.randrange(5) for _ in range(chance.randint(1, 4))]
        return [(first, first + chance.randint(1, 3)) for first in firsts]

    sold = {book(hotel, rooms_on((0, 7))): [(0, 7)] for _ in range(3)}
    answers = Counter()
    for _ in range(24):
        booking, wanted = chance.choice(list(sold)), spans()
        nights = Counter(n for lines in (sold | {booking: wanted}).values() for s in lines for n in range(*s))
        fits = max(nights.values()) <= 3
        assert reason(amend(booking, rooms_on(*wanted))) == ("" if fits else "room_sold_out")
        answers[fits] += 1
        sold[booking] = wanted if fits else sold[booking]
        for each, lines in sold.items():
            held = seats(each)
            assert sorted(sorted(line) for line in held) == sorted(list(range(*span)) for span in lines)
            assert all(len(set(line.values())) == 1 for line in held)
    assert min(answers[True], answers[False]) >= 5
