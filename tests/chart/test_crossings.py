"""Where the desk's work meets an amendment."""

import pytest

from reservations.domain.states import Step
from reservations.models import ROOMS
from reservations.selectors import kitchen, listing
from reservations.selectors.bookings import unit_names
from reservations.selectors.rooms import with_room_name
from reservations.services import steps
from tests.builders import day, request_amendment, stay
from tests.chart.scenes import guest_in
from tests.holdings import seats


@pytest.mark.parametrize(("neighbour", "wanted"), [((3, 4), (1, 4)), ((0, 1), (0, 3))])
def test_a_room_held_for_a_change_under_way_is_not_shown_as_the_guests(hotel, neighbour, wanted):
    booking = guest_in(hotel, "R1", 1, 3, portions=1)
    guest_in(hotel, "R1", *neighbour)
    steps.reserve(request_amendment(booking, stay(*wanted)).uuid, Step.ROOM)
    assert len(set(seats(booking)[0].values())) == 2

    (whole,) = listing.read_whole(hotel.bookings.filter(pk=booking.pk))
    assert unit_names(booking, ROOMS) == {1: "R1"}
    assert whole.parts["rooms"][0]["room"] == "R1"
    assert [with_room_name(booking.rooms.all(), day(n)).get().room_name for n in (-1, 3)] == ["R1", "R1"]


def test_the_kitchen_is_not_told_of_a_room_that_is_only_asked_for(hotel):
    booking = guest_in(hotel, "R1", portions=1)
    steps.reserve(request_amendment(booking, stay(rooms=2, portions=1)).uuid, Step.ROOM)
    assert kitchen.sittings(hotel, day(0))[0].parties[0].rooms == ["R1"]
