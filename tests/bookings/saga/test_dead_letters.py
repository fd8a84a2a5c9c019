"""A release that keeps failing is on record until its stock is back."""

import datetime as dt

import pytest
import time_machine
from django.contrib.auth.models import User

from reservations.bookings.saga import dead_letters, dispatch, settling, steps
from reservations.bookings.saga import services as saga
from reservations.core.errors import Invalid, Refused
from reservations.core.states import Step
from tests.builders import book, left, make_hotel, request_booking, stay

pytestmark = pytest.mark.django_db


@pytest.fixture
def hotel():
    return make_hotel(rooms=1)


@pytest.fixture
def operation(hotel):
    """Holds the room."""
    operation = request_booking(hotel, stay(0, 1))
    saga.reserve(operation.uuid, Step.ROOM)
    return operation


@pytest.fixture
def letter(operation):
    settling.settle(operation.uuid)
    return operation.dead_letters.get()


@pytest.fixture
def clerk():
    return User.objects.create(username="clerk")


def test_a_letter_taken_over_twice_is_written_and_reported_once(operation, caplog):
    for error in ("OSError", "KeyError"):
        assert dead_letters.take_over(operation.uuid, Step.ROOM, error) <= dt.timedelta(seconds=2)
    assert operation.dead_letters.get().error == "OSError"
    assert caplog.text.count(operation.booking.reference) == 1


def test_a_late_confirm_cannot_sell_what_a_letter_is_to_give_back(operation):
    dead_letters.take_over(operation.uuid, Step.ROOM, "OSError")
    with pytest.raises(Refused):
        saga.confirm(operation.uuid)


def test_no_letter_is_written_for_a_confirmed_booking_or_a_release_that_got_through(operation):
    saga.release(operation.uuid, Step.ROOM)
    for each in (operation, book(operation.hotel).operations.get()):
        assert dead_letters.take_over(each.uuid, Step.ROOM, "TimeoutError") is None
        assert dead_letters.record_failure(each.uuid, Step.ROOM, "TimeoutError") is None
        assert not each.dead_letters.exists()


def test_a_failed_retry_writes_the_letter_again_if_a_restore_lost_it(operation):
    assert dead_letters.record_failure(operation.uuid, Step.ROOM, "OSError")
    assert operation.dead_letters.get().attempts == 1


def test_retries_slow_to_one_an_hour_and_stop_after_three_days(letter):
    waits = []
    with time_machine.travel(letter.created_at, tick=False) as clock:
        while wait := dead_letters.record_failure(letter.operation.uuid, Step.ROOM, "OSError"):
            waits.append(wait)
            clock.shift(wait)
    letter.refresh_from_db()
    assert waits == sorted(waits)
    assert (waits[0].total_seconds(), waits[-1].total_seconds()) == (4, 3600)
    assert sum(waits, dt.timedelta()).days == 3
    assert (letter.state, letter.next_attempt_at) == ("waiting", None)


def test_retry_now_is_handed_to_one_worker(letter):
    assert dispatch.claim_dead_letters() == []
    dead_letters.retry_now(letter)
    assert [each.signal_due for each in dispatch.claim_dead_letters()] == [True]
    assert dispatch.claim_dead_letters() == []


def test_settling_by_hand_gives_the_stock_back_and_keeps_the_first_note(hotel, letter, clerk):
    assert left(hotel, 0, 1) == [(0, 4, 1)]
    dead_letters.settle_by_hand(letter, clerk, " Checked the room. ")
    dead_letters.settle_by_hand(letter, clerk, "Again")
    dead_letters.retry_now(letter)
    letter.refresh_from_db()
    assert (letter.state, letter.note, letter.resolved_by) == ("resolved", "Checked the room.", clerk)
    assert left(hotel, 0, 1) == [(1, 4, 1)]


@pytest.mark.parametrize("note", [" ", "a\0b", "x" * 1001], ids=["blank", "control", "long"])
def test_settling_by_hand_needs_a_proper_note(hotel, letter, clerk, note):
    with pytest.raises(Invalid, match="note"):
        dead_letters.settle_by_hand(letter, clerk, note)
    assert left(hotel, 0, 1) == [(0, 4, 1)]


def test_a_letter_stays_open_if_settling_it_by_hand_fails_too(letter, clerk, monkeypatch):
    monkeypatch.setattr(steps, "give_back_surplus", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        dead_letters.settle_by_hand(letter, clerk, "Checked")
    letter.refresh_from_db()
    assert (letter.state, letter.note) == ("retrying", "")
