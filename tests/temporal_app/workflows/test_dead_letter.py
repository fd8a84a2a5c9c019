"""An undo that keeps failing: quick retries, then slow ones, then a person."""

import datetime as dt

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from reservations.bookings.saga import dead_letters
from reservations.core.background import retries
from reservations.core.background.notify import RECHECK_AFTER
from reservations.core.db import locks
from tests.builders import left, request_booking, stay
from tests.fixtures import settled
from tests.stack.running import eventually
from tests.temporal_app.harness import letter_of

HELD, BACK = [(0, 2, 1)], [(1, 2, 1)]


@pytest.fixture
def refuse(hotel, faults, settings, monkeypatch):
    """Makes a booking that is refused, and cannot give back its room."""

    def refuse(first_delay):
        monkeypatch.setattr(retries, "FIRST_DELAY", dt.timedelta(seconds=first_delay))
        return request_booking(hotel, stay(0, 1, portions=3))

    settings.SAGA_ATTEMPTS = 1
    faults.fail("release room")
    return refuse


def asleep(operation, workflows):
    """Returns the letter, once its workflow is waiting for the next try."""
    settled(operation)
    eventually(lambda: workflows.is_asleep(operation, "room"))
    return letter_of(operation)


def test_a_child_workflow_takes_over_and_the_guest_is_answered_meanwhile(hotel, refuse, faults, workflows):
    operation = refuse(0.01)
    assert workflows.result(operation)["dead_lettered"] == ["room"]
    assert workflows.ask("describe", operation, "room").parent_id == operation.workflow_id
    assert letter_of(operation, attempts__gte=2).error == "OSError"
    assert (settled(operation).status, left(hotel, 0, 1)) == ("rejected", HELD)
    faults.heal()
    workflows.result(operation, "room")
    assert (letter_of(operation).state, left(hotel, 0, 1)) == ("resolved", BACK)


def test_the_work_is_held_until_the_row_can_be_written(hotel, refuse, faults, workflows, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(dead_letters, "open_letter", lambda *_: 1 / 0)
        operation = refuse(0.01)
        eventually(lambda: faults.calls.count("take_over room") >= 2)
        assert not operation.dead_letters.exists()
    letter_of(operation)
    faults.heal()
    workflows.result(operation, "room")
    assert (settled(operation).status, left(hotel, 0, 1)) == ("rejected", BACK)


def test_slow_retries_end_and_a_person_can_ask_for_more(hotel, refuse, faults, workflows, monkeypatch):
    monkeypatch.setattr(retries, "PATIENCE", dt.timedelta(0))
    operation = refuse(0)
    workflows.result(operation, "room")
    letter = letter_of(operation)
    assert (letter.state, letter.attempts, left(hotel, 0, 1)) == ("waiting", 1, HELD)
    dead_letters.retry_now(letter)
    letter_of(operation, state="waiting", attempts=2)
    workflows.result(operation, "room")
    faults.heal()
    dead_letters.retry_now(letter)
    letter_of(operation, state="resolved")
    assert left(hotel, 0, 1) == BACK


def test_retry_now_wakes_the_sleeping_workflow_with_a_signal(hotel, refuse, faults, workflows):
    operation = refuse(3600)
    letter = asleep(operation, workflows)
    faults.heal()
    dead_letters.retry_now(letter)
    events = workflows.history(operation, "room").events
    assert "retry_now" in [event.workflow_execution_signaled_event_attributes.signal_name for event in events]
    assert left(hotel, 0, 1) == BACK


def test_a_retry_whose_signal_was_lost_still_happens(hotel, refuse, faults, workflows):
    operation = refuse(3600)
    asleep(operation, workflows)
    faults.heal()
    with locks.writing():
        long_ago = timezone.now() - RECHECK_AFTER
        operation.dead_letters.update(next_attempt_at=long_ago, dispatched_at=long_ago)
    workflows.result(operation, "room")
    assert left(hotel, 0, 1) == BACK


def test_settling_by_hand_releases_the_stock_and_ends_the_workflow(hotel, refuse, faults, workflows):
    operation = refuse(3600)
    letter = asleep(operation, workflows)
    faults.heal()
    dead_letters.settle_by_hand(letter, User.objects.create(username="clerk"), "Checked")
    assert left(hotel, 0, 1) == BACK
    workflows.result(operation, "room")
    assert (letter_of(operation).state, left(hotel, 0, 1)) == ("resolved", BACK)
