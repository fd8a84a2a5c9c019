"""A reader gets each committed event exactly once, whatever order they commit in."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import IntegrityError, connection, transaction

from reservations.core.db import locks
from reservations.events import readers
from reservations.events import services as events
from reservations.events.readers import Reader
from reservations.models import Event, EventKind
from tests.builders import make_hotel

KIND = EventKind.OUT_OF_ORDER


@pytest.fixture
def hotel(transactional_db):
    return make_hotel()


def log(hotel, name, kind=KIND):
    with locks.writing():
        return events.record(kind, hotel, details={"name": name})


def noting(names, reader="test"):
    return Reader(reader, [KIND], lambda batch: names.extend(event.details["name"] for event in batch))


def on_its_own_connection(work, *args):
    try:
        return work(*args)
    finally:
        connection.close()


@contextmanager
def logged_but_not_committed(hotel, name):
    written, may_commit = threading.Event(), threading.Event()

    def write():
        with transaction.atomic():
            log(hotel, name)
            written.set()
            assert may_commit.wait(60)

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(on_its_own_connection, write)
        assert written.wait(60)
        try:
            yield
        finally:
            may_commit.set()
        writer.result()


def test_a_row_that_commits_late_is_not_missed(hotel):
    reader = noting(names := [])
    with logged_but_not_committed(hotel, "slow"):
        quick = log(hotel, "quick")
        reader.catch_up()
        assert names == ["quick"]
    assert not Event.objects.filter(pk__gt=quick.pk).exists(), "a reader that went by ids would miss it"
    reader.catch_up()
    assert names == ["quick", "slow"]


def test_readers_and_writers_at_once_neither_miss_nor_repeat_a_row(hotel, monkeypatch):
    monkeypatch.setattr(readers, "BATCH", 7)
    reader, written = noting(names := []), threading.Event()

    def write(writer):
        for number in range(40):
            log(hotel, [writer, number])

    def read():
        while not written.is_set():
            reader.catch_up()

    with ThreadPoolExecutor(5) as pool:
        reading = [pool.submit(on_its_own_connection, read) for _ in range(2)]
        try:
            list(pool.map(on_its_own_connection, [write] * 3, "abc"))
        finally:
            written.set()
        for each in reading:
            each.result()
    reader.catch_up()
    for writer in "abc":
        assert [number for name, number in names if name == writer] == list(range(40))


def test_a_reader_that_fails_gets_the_same_rows_again(hotel):
    log(hotel, "first")
    with pytest.raises(ZeroDivisionError):
        Reader("test", [KIND], lambda batch: 1 / 0).catch_up()
    reader = noting(names := [])
    assert reader.unread().count() == 1
    reader.catch_up()
    assert (names, reader.unread().count()) == (["first"], 0)


def test_each_reader_has_its_own_place_and_gets_only_its_kinds(hotel):
    early, late = noting(early_names := [], "early"), noting(late_names := [], "late")
    log(hotel, "first")
    early.catch_up()
    log(hotel, "other", EventKind.BACK_IN_ORDER)
    log(hotel, "second")
    for reader in (early, late, early):
        reader.catch_up()
    assert early_names == late_names == ["first", "second"]


@pytest.mark.parametrize("change", [{"kind": "moved"}, {"position": 99}, {"position": None}, None])
def test_the_database_keeps_a_row_as_it_was_written(hotel, change):
    log(hotel, "first")
    noting([]).catch_up()
    with pytest.raises(IntegrityError, match="keeps its rows"), locks.writing():
        Event.objects.update(**change) if change else Event.objects.all().delete()


def test_a_steady_flow_of_events_does_not_keep_a_reader_from_returning(hotel):
    log(hotel, "first")
    Reader("test", [KIND], lambda batch: Event.objects.count() < 50 and log(hotel, "next")).catch_up()
    assert Event.objects.count() == 2
