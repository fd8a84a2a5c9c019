import pytest

from reservations.monitoring import audit
from tests.builders import make_hotel
from tests.inventory.scenes import add_type


@pytest.fixture
def hotel(db):
    """Twins R1 to R3 and the suite S1. Whatever a test does to it, the audit must hold afterwards."""
    hotel = make_hotel(rooms=3, portions=20, spaces=2)
    add_type(hotel, "suite", "S1")
    yield hotel
    assert not audit.findings()
