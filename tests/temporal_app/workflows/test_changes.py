"""Amending, cancelling and waiting for stock, as workflows."""

import pytest

from reservations.models import Operation
from tests.builders import left, make_hotel, request_amendment, request_booking, request_cancellation, stay
from tests.fixtures import settled
from tests.holdings import seats, snapshot
from tests.stack.running import eventually

OLD, SHIFTED = stay(0, 2, portions=2, cars=1), stay(1, 3, portions=2, cars=1)
LEFT_OLD, LEFT_SHIFTED = [(0, 0, 0), (0, 2, 0), (1, 2, 1)], [(1, 2, 1), (0, 0, 0), (0, 2, 0)]


@pytest.fixture
def booking(hotel):
    return settled(request_booking(hotel, OLD))


def is_waiting(operation):
    return Operation.objects.get(pk=operation.pk).waiting


def test_a_cancellation_uses_the_same_undos(hotel, booking, faults, workflows):
    operation = request_cancellation(booking)
    result = workflows.result(operation)
    assert (result["success"], result["undone"]) == (True, ["parking", "dinner", "room"])
    assert (settled(operation).status, left(hotel)) == ("cancelled", [(1, 2, 1)] * 2)


@pytest.mark.parametrize("lost_replies", [0, 3])
def test_an_amendment_takes_switches_and_gives_back(hotel, booking, faults, workflows, lost_replies):
    faults.fail("confirm", lost_replies, after_commit=True)
    operation = request_amendment(booking, SHIFTED)
    assert workflows.result(operation)["success"]
    assert (settled(operation).check_in, left(hotel, 0, 3)) == (SHIFTED.check_in, LEFT_SHIFTED)


@pytest.mark.parametrize(
    ("wanted", "reason"), [(stay(1, 3, portions=2, cars=2), "parking_full"), (SHIFTED, "system_error")]
)
def test_a_failed_amendment_leaves_the_booking_as_it_was(hotel, booking, faults, workflows, wanted, reason):
    before = snapshot(booking), seats(booking)
    faults.fail("confirm")
    assert workflows.result(request_amendment(booking, wanted))["reason"] == reason
    assert ((snapshot(booking), seats(booking)), left(hotel, 0, 3)) == (before, LEFT_OLD)


@pytest.mark.parametrize(
    ("step", "stock"), [("room", (1, 9, 9)), ("dinner", (9, 2, 9)), ("parking", (9, 9, 1))]
)
def test_a_guest_gets_the_last_of_anything_from_a_booking_that_fails(
    transactional_db, faults, workflows, step, stock
):
    hotel = make_hotel(*stock)
    faults.fail("confirm", 3)
    undo = faults.hold(f"release {step}")
    doomed = request_booking(hotel, OLD)
    undo.wait_until_reached()
    asker = request_booking(hotel, OLD)
    eventually(lambda: workflows.progress(asker)["doing"] == f"wait for {step}")
    undo.open()
    assert [settled(doomed).status, settled(asker).status] == ["rejected", "confirmed"]
    assert left(hotel, 0, 1) == [(stock[0] - 1, stock[1] - 2, stock[2] - 1)]


def test_patience_runs_out(hotel, booking, faults, workflows, settings):
    settings.SAGA_STOCK_WAIT_SECONDS = 0.2
    undo = faults.hold("release room")
    leaving = request_cancellation(booking)
    undo.wait_until_reached()
    assert workflows.result(request_booking(hotel, OLD))["reason"] == "room_sold_out"
    assert faults.calls.count("reserve room") > 1
    undo.open()
    assert (settled(leaving).status, left(hotel)) == ("cancelled", [(1, 2, 1)] * 2)


def test_a_workflow_cancelled_while_it_waits_gives_back_what_it_took(hotel, booking, faults, workflows):
    undo = faults.hold("release parking")
    leaving = request_amendment(booking, stay(5, 6))
    undo.wait_until_reached()
    hotel.rooms.create(type=hotel.room_types.get(), name="R2")
    asker = request_booking(hotel, stay(0, 1, cars=1))
    eventually(lambda: is_waiting(asker))
    workflows.ask("cancel", asker)
    assert workflows.result(asker)["undone"] == ["room"]
    undo.open()
    settled(leaving)
    assert (is_waiting(asker), left(hotel, 0, 1)) == (False, [(2, 2, 1)])
