"""A real worker, dispatcher included, beside the test."""

import asyncio
import subprocess
import threading
from contextlib import contextmanager

import pytest
from django.db import connection

from hotel.stack.folder import DataFolder
from hotel.stack.postgres import DATABASE, Postgres
from reservations.core.states import OperationState
from temporal_app import worker as product_worker
from temporal_app.queues import TASK_QUEUES
from tests.channels.stand_in import Channex, Feed
from tests.payments.stand_in import StandIn
from tests.stack.running import database_url, eventually


def settled(operation):
    """Waits for the operation to end, and returns its booking."""

    def has_ended():
        operation.refresh_from_db()
        return operation.state != OperationState.RUNNING

    eventually(has_ended)
    operation.booking.refresh_from_db()
    return operation.booking


@contextmanager
def running_worker(queues=tuple(TASK_QUEUES)):
    """What `run_worker` runs, in a thread, so that a test can inject faults into the services."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()
    thread = threading.Thread(target=loop.run_until_complete, args=[product_worker.serve(queues, stop)])
    thread.start()
    try:
        yield
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        loop.close()


@pytest.fixture
def worker(transactional_db, temporal_address):
    with running_worker():
        yield


@pytest.fixture
def stripe(settings):
    with StandIn() as stand_in:
        settings.STRIPE_API_URL = stand_in.url
        yield stand_in


@pytest.fixture
def channex(settings):
    with Channex() as stand_in:
        settings.CHANNEX_API_URL = stand_in.api
        yield stand_in


@pytest.fixture
def feed(settings):
    settings.ALLOW_PRIVATE_URLS = True
    with Feed() as stand_in:
        yield stand_in


@pytest.fixture
def migrated(tmp_path, django_db_setup):
    """A folder for a `Stack`, given the test database's empty tables so that `up` need not migrate."""
    ours, folder = connection.settings_dict, DataFolder(tmp_path / "data")
    server = Postgres(folder)
    dump = [server.programs / "pg_dump", database_url()]
    tables = subprocess.check_output([*dump, "--schema-only"])
    applied = subprocess.check_output([*dump, "--data-only", "--table=django_migrations*"])
    with server.running():
        theirs = (
            f"postgres://{ours['USER']}:{folder.postgres_password()}@{ours['HOST']}:{server.port}/{DATABASE}"
        )
        load = [server.programs / "psql", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", theirs]
        subprocess.run(load, input=tables + applied, check=True, stdout=subprocess.DEVNULL)
    return tmp_path
