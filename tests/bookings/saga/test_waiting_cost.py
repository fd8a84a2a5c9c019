from contextlib import suppress

from django.db import connection
from django.test.utils import CaptureQueriesContext

from reservations.bookings.saga import services as saga
from reservations.core.errors import StockBusy
from reservations.core.states import Step
from tests.builders import book, make_hotel, request_amendment, request_booking, stay


def queries_to_keep_waiting(rivals):
    """Each rival wants the night that the next has, and the last waits for a booking under way."""
    hotel = make_hotel(rooms=1)
    bookings = [book(hotel, stay(night, night + 1)) for night in range(rivals)]
    saga.reserve(request_booking(hotel, stay(rivals, rivals + 1)).uuid, Step.ROOM)
    waiters = [request_amendment(one, stay(night, night + 1)) for night, one in enumerate(bookings, 1)]
    waiters.insert(0, asker := request_booking(hotel, stay(0, 1)))
    for waiter in reversed(waiters):
        with CaptureQueriesContext(connection) as queries, suppress(StockBusy):
            saga.reserve(waiter.uuid, Step.ROOM, may_wait=True)
    count = len(queries)
    asker.refresh_from_db()
    assert asker.waiting
    return count


def test_a_waiting_request_holds_the_lock_no_longer_when_more_are_waiting(db):
    assert queries_to_keep_waiting(rivals=2) == queries_to_keep_waiting(rivals=8)
