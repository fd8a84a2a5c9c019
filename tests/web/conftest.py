import pytest

from tests.builders import make_hotel


@pytest.fixture
def hotel(db):
    return make_hotel()
