import datetime as dt

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from reservations.bookings.saga import services as saga
from reservations.bookings.saga import settling
from reservations.core.states import Queue, Step
from reservations.models import OutcomeTally
from reservations.monitoring.services import report_alive
from tests.builders import book, cancel, make_hotel, request_booking, run_saga, stay

pytestmark = pytest.mark.django_db
TOKEN = "0123456789abcdef0123"


@pytest.fixture
def scrape(client, settings):
    settings.METRICS_TOKEN = TOKEN

    def scrape():
        reply = client.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}", "Host": "10.0.0.5:8000"})
        samples = (one for family in text_string_to_metric_families(reply.text) for one in family.samples)
        return {" ".join([one.name, *one.labels.values()]): one.value for one in samples}

    return scrape


@pytest.mark.parametrize(("token", "sent"), [("", ""), ("", "Bearer "), (TOKEN, ""), (TOKEN, "Bearer é")])
def test_without_the_token_there_are_no_metrics_even_from_this_machine(client, settings, token, sent):
    settings.METRICS_TOKEN = token
    assert client.get("/metrics", headers={"Authorization": sent}, REMOTE_ADDR="127.0.0.1").status_code == 404


def test_only_monitors_may_call_a_machine_by_its_own_address(client):
    statuses = [client.get(path, headers={"Host": "10.0.0.5"}).status_code for path in ("/healthz", "/")]
    assert statuses == [200, 400]


def test_each_operation_is_counted_once_by_its_outcome(scrape):
    hotel = make_hotel(rooms=2, spaces=1, slug="inn")
    assert scrape()["yado_operations_total inn book system_error"] == 0
    first, _, _ = (book(hotel, stay(cars=1)) for _ in range(3))
    cancel(first)
    for operation in hotel.operations.all():
        settling.settle(operation.uuid)
    assert {name: value for name, value in scrape().items() if "operations_total" in name and value} == {
        "yado_operations_total inn book succeeded": 1,
        "yado_operations_total inn book parking_full": 2,
        "yado_operations_total inn cancel succeeded": 1,
    }


def test_times_to_settle_fall_in_their_buckets(scrape, time_machine):
    hotel, times = make_hotel(rooms=12, slug="inn"), [*OutcomeTally.LIMITS[:-1], 301]
    time_machine.move_to(dt.datetime.now(dt.UTC), tick=False)
    for seconds in times:
        operation = request_booking(hotel)
        time_machine.shift(seconds)
        run_saga(operation)
    figures = scrape()
    assert [value for name, value in figures.items() if "bucket inn book" in name] == list(range(1, 13))
    assert figures["yado_settle_seconds_count inn book"] == 12
    assert figures["yado_settle_seconds_sum inn book"] == pytest.approx(sum(times))


def test_unfinished_work_shows_until_it_is_finished(scrape, time_machine):
    def gauges():
        names = ("running_operations", "oldest_running_operation_seconds", "open_dead_letters")
        return [scrape()[f"yado_{name}"] for name in names]

    hotel = make_hotel()
    time_machine.move_to(dt.datetime.now(dt.UTC), tick=False)
    older = request_booking(hotel)
    saga.reserve(older.uuid, Step.ROOM)
    time_machine.shift(90)
    newer = request_booking(hotel)
    assert gauges() == [2, 90, 0]
    settling.settle(older.uuid)
    run_saga(newer)
    assert gauges() == [0, 0, 1]
    saga.release(older.uuid, Step.ROOM)
    assert gauges() == [0, 0, 0]
    report_alive([Queue.BOOKINGS])
    assert [scrape()[f"yado_worker_up {queue}"] for queue in (Queue.BOOKINGS, Queue.BACKGROUND)] == [1, 0]


def test_no_figure_needs_to_read_the_history(scrape):
    book(make_hotel())
    with CaptureQueriesContext(connection) as queries:
        scrape()
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
        cursor.execute("SELECT indexname FROM pg_indexes WHERE indexdef LIKE '% WHERE %'")
        partial_indexes = [name for (name,) in cursor.fetchall()]
        growing = [f'"reservations_{name}"' for name in ("booking", "operation", "mail", "ledgerentry")]
        statements = [query["sql"] for query in queries if any(name in query["sql"] for name in growing)]
        assert statements
        for statement in statements:
            cursor.execute(f"EXPLAIN {statement}")
            plan = str(cursor.fetchall())
            assert any(name in plan for name in partial_indexes), plan
