import pytest

from reservations.models import Booking, Hotel, Operation
from reservations.selectors import bookings, operations
from tests.builders import make_hotel, request_booking, stay

pytestmark = pytest.mark.django_db


def test_a_prepared_read_gives_the_very_objects_that_the_orm_does():
    stored = request_booking(make_hotel(), stay(portions=2, cars=1))
    read = operations.with_booking_and_hotel(stored.uuid)
    for model, ours in ((Operation, read), (Booking, read.booking), (Hotel, read.hotel)):
        theirs = model.objects.get()
        for field in model._meta.concrete_fields:
            mine, usual = getattr(ours, field.attname), getattr(theirs, field.attname)
            assert (type(mine), mine) == (type(usual), usual), field


def test_each_call_has_its_own_values_and_they_stay_text():
    reference = request_booking(make_hotel()).booking.reference
    found = [len(bookings.with_reference(reference=text)) for text in (reference, "' OR ''='", "%s")]
    assert found == [1, 0, 0]
