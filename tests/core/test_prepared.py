import pytest

from reservations.bookings.queries import with_reference
from reservations.bookings.saga.queries import operation_for_step
from reservations.core.db.prepared import rows_of, together
from reservations.models import Booking, Hotel, Menu, Operation, Room
from tests.builders import make_hotel, request_booking, stay

pytestmark = pytest.mark.django_db


def test_a_prepared_read_gives_the_very_objects_that_the_orm_does():
    stored = request_booking(make_hotel(), stay(portions=2, cars=1))
    read = operation_for_step(stored.uuid)
    for model, ours in ((Operation, read), (Booking, read.booking), (Hotel, read.hotel)):
        theirs = model.objects.get()
        for field in model._meta.concrete_fields:
            mine, usual = getattr(ours, field.attname), getattr(theirs, field.attname)
            assert (type(mine), mine) == (type(usual), usual), field


def test_each_call_has_its_own_values_and_they_stay_text():
    reference = request_booking(make_hotel()).booking.reference
    found = [len(with_reference(reference=text).rows()) for text in (reference, "' OR ''='", "%s")]
    assert found == [1, 0, 0]


def test_reads_that_go_together_keep_their_own_rows_and_order():
    hotel = make_hotel(rooms=12)
    rooms, none, menus = together(
        rows_of(Room, hotel=hotel), rows_of(Room, hotel=hotel, name="no such"), rows_of(Menu, hotel=hotel)
    )
    assert [room.name for room in rooms] == [room.name for room in hotel.rooms.all()]
    assert (none, [menu.code for menu in menus]) == ([], ["set"])
