import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from tests.api.calling import Api, body
from tests.builders import day, make_hotel, request_booking


def references(api, **parameters):
    return [booking["reference"] for booking in api.get("/bookings", **parameters).json()["bookings"]]


def test_bookings_are_found_by_text_status_and_dates(api):
    guest = {"name": "Zoë Müller", "email": "zm@example.org", "phone": "030 1234"}
    zoe = api.book(body(5, 7, guest=guest))["reference"]
    aiko = api.cancel(api.book())["reference"]
    for text in ("muller ZOE", "ZM@example", "1234", zoe.lower(), "Ｚｏｅ"):
        assert references(api, q=text) == [zoe]
    assert references(api, q="%") == []
    assert references(api, status="cancelled") == references(api, to=day(5)) == [aiko]
    assert references(api, **{"from": day(2)}) == [zoe]


def test_pages_hold_each_booking_once_and_cost_the_same_queries_at_any_size(api):
    made = [api.book(body(n, n + 1, cars=1))["reference"] for n in range(5)]
    page = api.get("/bookings", limit=3).json()
    last = api.get("/bookings", limit=3, cursor=page["next_cursor"]).json()
    assert [booking["reference"] for booking in page["bookings"] + last["bookings"]] == made
    assert last["next_cursor"] is None
    counts = []
    for limit in (1, 5):
        with CaptureQueriesContext(connection) as queries:
            api.get("/bookings", limit=limit)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_change_made_while_paging_comes_in_the_next_listing(transactional_db):
    api = Api(make_hotel())
    first, _ = api.book(), api.book()
    cursor = api.get("/bookings", limit=1).json()["next_cursor"]
    api.cancel(first)
    since = api.get("/bookings", limit=1, cursor=cursor).json()["next_changed_since"]
    assert references(api, changed_since=since) == [first["reference"]]


def test_a_change_that_commits_after_a_later_one_is_not_missed(transactional_db):
    api = Api(make_hotel())
    written, listed = threading.Event(), threading.Event()

    def book_slowly():
        with transaction.atomic():
            operation = request_booking(api.hotel)
            written.set()
            listed.wait(60)
        connection.close()
        return operation.booking.reference

    with ThreadPoolExecutor(1) as other:
        slow = other.submit(book_slowly)
        written.wait(60)
        quick = api.book()
        page = api.get("/bookings").json()
        listed.set()
    assert [booking["reference"] for booking in page["bookings"]] == [quick["reference"]]
    assert slow.result() in references(api, changed_since=page["next_changed_since"])
    assert slow.result() not in references(api, changed_since=quick["updated_at"])
