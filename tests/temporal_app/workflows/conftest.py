"""Each test has a hotel of its own, so a module's tests share one worker and one emptying of the database."""

import pytest
from django.core.management import call_command

from reservations.core.states import Queue
from tests.builders import make_hotel
from tests.fixtures import running_worker


@pytest.fixture(scope="module")
def shared_worker(django_db_setup, django_db_blocker, temporal_address):
    with django_db_blocker.unblock():
        with running_worker([Queue.BOOKINGS]):
            yield
        call_command("flush", interactive=False, verbosity=0)


@pytest.fixture
def transactional_db(shared_worker):
    """Replaces pytest-django's, which goes by this name to set up the database and order the tests."""


@pytest.fixture
def hotel(transactional_db):
    return make_hotel(rooms=1, portions=2, spaces=1)
