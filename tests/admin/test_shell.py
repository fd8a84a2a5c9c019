import pytest
from django.contrib import admin
from django.test import RequestFactory

from reservations.admin.access import HotelAdmin
from reservations.models import Rate, Room, RoomType
from reservations.staff.queries import hotels_of
from tests.admin.staff import make_staff, signed_in
from tests.builders import make_hotel

pytestmark = pytest.mark.django_db


def request_by(user):
    request = RequestFactory().get("/")
    request.user, request.session = user, {}
    return request


def test_staff_have_their_own_hotels_and_a_superuser_has_all():
    ours, theirs = make_hotel(), make_hotel()
    assert list(hotels_of(make_staff(ours))) == [ours]
    assert set(hotels_of(make_staff(is_superuser=True))) == {ours, theirs}


def test_staff_switch_between_their_hotels_and_to_no_other():
    first, second, other = make_hotel(name="A"), make_hotel(name="B"), make_hotel(name="C")
    client = signed_in(first, second)
    assert client.get("/admin/").context["hotel"] == first
    assert client.post("/admin/switch/", {"_hotel": second.pk}, follow=True).context["hotel"] == second
    assert client.post("/admin/switch/", {"_hotel": other.pk}).status_code == 403


def test_lists_and_choices_keep_to_the_current_hotel():
    ours, _ = make_hotel(), make_hotel()
    request = request_by(make_staff(ours))
    assert set(HotelAdmin(Room, admin.site).get_queryset(request)) == set(ours.rooms.all())
    form = HotelAdmin(Rate, admin.site).get_form(request)()
    assert list(form.fields["room_type"].queryset) == list(ours.room_types.all())


def test_a_form_fills_in_the_hotel_and_refuses_a_code_that_it_already_uses():
    hotel = make_hotel()
    form = HotelAdmin(RoomType, admin.site).get_form(request_by(make_staff(hotel)))
    row = {"name": "Suite", "price": "1", "max_guests": 2, "per": "room", "position": 0}
    assert not form(row | {"code": "twin"}).is_valid()
    assert form(row | {"code": "suite"}).save().hotel == hotel


def test_a_link_to_a_row_of_another_own_hotel_switches_to_it():
    first, second, other = make_hotel(name="A"), make_hotel(name="B"), make_hotel(name="C")
    request, rooms = request_by(make_staff(first, second)), HotelAdmin(Room, admin.site)
    assert rooms.get_object(request, str(other.rooms.first().pk)) is None
    assert rooms.get_object(request, str(second.rooms.first().pk)).hotel == second


def test_the_language_can_be_switched_before_signing_in(client):
    page = client.post("/admin/language/", {"language": "ja", "next": "/admin/login/"}, follow=True)
    assert 'lang="ja"' in page.text.split("<head>")[0]
