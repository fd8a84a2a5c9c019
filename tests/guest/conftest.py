import pytest
from django.utils import translation

from tests.builders import make_hotel


@pytest.fixture
def hotel(db):
    return make_hotel()


@pytest.fixture(autouse=True)
def _language_does_not_outlive_the_test():
    yield
    translation.deactivate()
