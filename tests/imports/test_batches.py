"""Rows are booked several at a time, with the same result as the saga's own steps give for each."""

import datetime as dt

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reservations.bookings import drafts
from reservations.bookings.saga.in_process import run_saga
from reservations.core.db import locks
from reservations.core.states import Channel
from reservations.core.stay import Source
from reservations.folio import paid_elsewhere
from reservations.imports import booking, pacing, running
from reservations.models import OutcomeTally
from tests import builders
from tests.builders import left, make_hotel, stay
from tests.imports.sheets import counts, file_of, finish, from_today, import_file, plan, row

pytestmark = [pytest.mark.django_db, pytest.mark.usefixtures("audited")]


def queries_for(count):
    hotel = make_hotel(rooms=count, portions=2 * count, spaces=count)
    whole = {"dinner_portions": 2, "cars": 1, "total": 9000, "source": "Agoda", "commission": 900}
    rows = (from_today(hotel, -3, -2, reference=f"A{number}", **whole) for number in range(count))
    run = running.ImportRun(hotel, plan(hotel, file_of(*rows)))
    with CaptureQueriesContext(connection) as queries:
        assert counts(finish(run)) == (count, 0, 0)
    return len(queries)


def test_a_batch_takes_the_same_queries_however_many_bookings_it_has():
    assert (queries_for(2), queries_for(30), queries_for(60)) == (58, 58, 116)


def written(one):
    def rows(related, *columns):
        return list(related.order_by("pk").values_list(*columns))

    operation = one.operations.get()
    return (
        (one.status, one.total, one.cancellation_fee, operation.state, operation.phase, operation.steps),
        builders.ledger_of(operation),
        [
            (kind, nights, details | {"entry": 0})
            for kind, nights, details in rows(one.events, "kind", "nights", "details")
        ],
        rows(one.rooms, "slot", "state"),
        rows(one.room_holds, "slot", "night", "pinned"),
        rows(one.space_holds, "slot", "night", "pinned"),
        rows(one.dinner_holds, "night", "portions"),
        rows(one.postings, "kind", "night", "day", "amount", "tax"),
        rows(one.commission_postings, "night", "day", "amount"),
        rows(one.folio_entries, "kind", "method", "day", "amount"),
    )


def test_a_batch_writes_what_the_sagas_steps_write_for_each_row():
    together, alone = (make_hotel(rooms=4, portions=9, spaces=2) for _ in range(2))
    data = file_of(
        from_today(alone, -4, -2, reference="A", dinner_portions=2, cars=1, extra_charges=700),
        from_today(alone, -1, 2, reference="B", room="R3", paid=5000, source="Agoda", commission=1000),
        row(reference="C", dinner_portions=2, cars=1),
        row(1, 3, reference="C"),
        row(reference="D", status="cancelled", cancellation_fee=3000),
        row(reference="E", status="rejected"),
    )
    assert counts(import_file(together, data)) == (5, 0, 0)
    record = alone.imports.create()
    for planned in plan(alone, data).new:
        booking.book(record, [planned], as_planned=False)
    ours, theirs = (
        {one.old_reference: written(one) for one in hotel.bookings.all()} for hotel in (together, alone)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    "taken", [stay(rooms=3), stay(portions=4), stay(cars=1)], ids=["room", "dinner", "parking"]
)
def test_a_row_whose_stock_goes_after_the_plan_is_reported_and_the_rest_of_its_batch_is_booked(taken):
    hotel = make_hotel(rooms=3)
    rows = (row(first, first + 2, reference=f"A{first}", dinner_portions=2, cars=1) for first in (-2, 0, 2))
    planned = plan(hotel, file_of(*rows))
    builders.book(hotel, taken)
    progress = finish(running.ImportRun(hotel, planned))
    assert (counts(progress), [finding.row for finding in progress.findings]) == ((2, 0, 1), [3])
    assert sorted(hotel.bookings.values_list("old_reference", flat=True)) == ["", "A-2", "A2"]


def test_others_are_moved_for_one_row_at_a_time(monkeypatch):
    hotel, sizes, book = make_hotel(rooms=3), [], booking.book
    planned = plan(hotel, file_of(row(), row()))
    builders.book(hotel)
    monkeypatch.setattr(
        booking, "book", lambda *given, **how: sizes.append(len(given[1])) or book(*given, **how)
    )
    assert (counts(finish(running.ImportRun(hotel, planned))), sizes) == ((2, 0, 0), [2, 1, 1])


def test_a_batch_cannot_take_more_dinners_than_are_left_though_each_of_its_rows_would_fit():
    hotel = make_hotel(rooms=3)
    planned = plan(hotel, file_of(*[row(dinner_portions=2)] * 2))
    builders.book(hotel, stay(portions=2))
    assert counts(finish(running.ImportRun(hotel, planned))) == (1, 0, 1)


def test_a_crash_in_the_middle_of_a_batch_leaves_none_of_it(monkeypatch):
    monkeypatch.setattr(running, "BATCH_NIGHTS", 4)
    hotel, data = make_hotel(rooms=5), file_of(*[row()] * 5)
    run = iter(running.ImportRun(hotel, plan(hotel, data)))
    next(run)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(paid_elsewhere, "enter_all", lambda *_: 1 / 0)
        next(run)
    assert (hotel.bookings.count(), left(hotel)[0][0]) == (2, 3)
    assert counts(import_file(hotel, data)) == (3, 2, 0)


def test_no_tally_is_locked_before_the_hotel_since_a_guests_confirm_takes_them_the_other_way(monkeypatch):
    hotel, lock, tallies = make_hotel(), locks.hotel_locked, []
    run = running.ImportRun(hotel, plan(hotel, file_of(row(), row(status="cancelled"))))
    monkeypatch.setattr(
        locks, "hotel_locked", lambda pk: tallies.append(OutcomeTally.objects.count()) or lock(pk)
    )
    assert counts(finish(run)) == (2, 0, 0)
    assert tallies[0] == 0 < OutcomeTally.objects.count()


def test_no_two_bookings_get_one_reference(monkeypatch):
    hotel = make_hotel(rooms=3)
    codes = iter([builders.book(hotel).reference, "A", "B", "B", "C", "D"])
    monkeypatch.setattr(drafts, "new_code", lambda groups: next(codes))
    import_file(hotel, file_of(row(), row()))
    assert set(hotel.bookings.filter(channel=Channel.IMPORT).values_list("reference", flat=True)) == {
        "C",
        "D",
    }


def test_a_guest_who_is_booking_goes_first(monkeypatch):
    hotel = make_hotel(rooms=1)
    planned, request = plan(hotel, file_of(row())), builders.request_booking(hotel)
    monkeypatch.setattr(pacing, "FRESH_FOR", dt.timedelta(hours=1))
    monkeypatch.setattr(pacing.time, "sleep", lambda _: run_saga(request))
    assert counts(finish(running.ImportRun(hotel, planned))) == (0, 0, 1)
    assert hotel.bookings.get().status == "confirmed"


def test_a_request_that_is_not_answered_holds_a_batch_up_briefly_and_an_old_one_not_at_all(monkeypatch):
    hotel, pauses = make_hotel(), []
    builders.request_booking(hotel)
    monkeypatch.setattr(pacing, "FRESH_FOR", dt.timedelta(hours=1))
    monkeypatch.setattr(pacing.time, "sleep", pauses.append)
    pacing.give_way(hotel)
    with locks.writing():
        hotel.operations.update(created_at=timezone.now() - pacing.FRESH_FOR)
    pacing.give_way(hotel)
    assert len(pauses) == pacing.MOST_PAUSES


def test_a_sites_booking_that_comes_in_during_the_import_is_not_booked_again():
    hotel = make_hotel(rooms=8)

    def from_site(name, reference):
        return builders.book(hotel, channel=Channel.SITE, source=Source(name=name, reference=reference))

    # The file has the second room of X1 as a booking of its own.
    from_site("Agoda", "X1")
    numbers = enumerate(["X1", "X1", "X2", "X3"])
    rows = (row(reference=f"A{at}", source="Agoda", source_reference=number) for at, number in numbers)
    run = running.ImportRun(hotel, plan(hotel, file_of(*rows)))
    late, _ = from_site("Agoda", "x2"), from_site("Expedia", "X3")
    progress = finish(run)
    imported = hotel.bookings.filter(channel=Channel.IMPORT).order_by("old_reference")
    assert [one.old_reference for one in imported] == ["A1", "A3"]
    assert f"came in during the import, as {late.reference}" in str(progress.findings[-1].problem)
