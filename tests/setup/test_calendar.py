"""Setting a season in bulk."""

from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reservations.core.errors import Invalid
from reservations.models import DinnerStock, Menu, Rate, RoomType, SetupChange
from reservations.setup.queries import menu_rows, room_rows
from tests.admin.staff import signed_in
from tests.builders import book, day, make_hotel, stay

URL = "/admin/calendar/"


@pytest.fixture
def hotel(db):
    return make_hotel()


def send(client, form, offers, first=0, last=6, clear="", **settings):
    data = {"offers": [offer.pk for offer in offers], "first_night": day(first), "last_night": day(last)}
    named = {f"{form}-{key}": value for key, value in (data | settings).items()}
    return client.post(URL, named | {"form": form, "clear": clear})


def set_rooms(hotel, *nights, **settings):
    return send(signed_in(hotel), "rooms", hotel.room_types.all(), *nights, **settings)


def cells(hotel, attribute, nights=3):
    [(_, row)] = room_rows(hotel, day(0), day(nights))
    return [getattr(cell, attribute) for cell in row]


def test_the_calendar_outranks_every_rate_until_it_is_cleared(hotel):
    Rate.objects.create(
        room_type=hotel.room_types.get(), first_night=day(0), last_night=day(0), price=500, priority=10**9
    )
    set_rooms(hotel, 0, 1, price="１５，０００")
    set_rooms(hotel, 1, 2, min_nights="2")
    assert (cells(hotel, "price"), cells(hotel, "min_nights")) == ([15000, 15000, 10000], [1, 2, 2])
    assert book(hotel).total == 30000
    set_rooms(hotel, clear="price")
    assert (cells(hotel, "price"), cells(hotel, "min_nights")) == ([500, 10000, 10000], [1, 2, 2])
    set_rooms(hotel, clear="restrictions")
    assert Rate.objects.count() == 1


def test_stop_sell_on_ticked_weekdays_stops_sales_on_those_alone(hotel):
    set_rooms(hotel, 0, 13, weekdays=[f"{day(1):%a}".lower()], stop_sell="true")
    assert [night for night, stopped in enumerate(cells(hotel, "stop_sell", 21)) if stopped] == [1, 8]
    with pytest.raises(Invalid, match="not on sale"):
        book(hotel, stay(0, 2))
    book(hotel, stay(2, 3))
    assert cells(hotel, "left") == [2, 2, 1]


def test_sending_twice_changes_once_and_leaves_one_line_of_history(hotel):
    for _ in range(2):
        assert set_rooms(hotel, price="15000", closed_to_arrival="true").status_code == 302
    change = SetupChange.objects.get()
    assert (Rate.objects.count(), change.source, change.name) == (7, "calendar", f"twin {day(0)} – {day(6)}")
    assert change.values == [["price", "10000", "15000"], ["closed_to_arrival", False, True]]


def test_dinner_stock_is_set_for_all_the_evenings_or_none(hotel):
    booking, owner = book(hotel, stay(3, 4, portions=3)), signed_in(hotel)
    assert booking.reference in send(owner, "dinners", hotel.menus.all(), portions="0").text
    assert not DinnerStock.objects.exists()
    send(owner, "dinners", hotel.menus.all(), 2, 3, portions="3")
    [(_, row)] = menu_rows(hotel, day(1), day(4))
    assert [(cell.portions, cell.sold) for cell in row] == [(4, 0), (3, 0), (3, 3)]
    send(owner, "dinners", hotel.menus.all(), clear="portions")
    assert not DinnerStock.objects.exists()


@pytest.mark.parametrize(
    ("nights", "typed", "said"),
    [
        ((0, 6), {}, "Fill in what to set."),
        ((6, 0), {"price": "1"}, "cannot be before the first"),
        ((0, 366), {"price": "1"}, "at most 366 nights"),
        ((0, 0), {"price": "1", "weekdays": [f"{day(1):%a}".lower()]}, "None of these weekdays"),
        ((0, 6), {"price": "0.5"}, "at most 0 decimals"),
        ((0, 6), {"min_nights": "0"}, "greater than or equal to 1"),
        ((0, 6), {"price": "1", "first_night": "9999-12-31", "last_night": "9999-12-31"}, "Check the year."),
    ],
)
def test_a_form_that_makes_no_sense_says_why(hotel, nights, typed, said):
    assert said in set_rooms(hotel, *nights, **typed).text
    assert not Rate.objects.exists()


def test_only_those_who_may_change_this_hotels_rates_can(hotel):
    types = hotel.room_types.all()
    assert send(signed_in(hotel, permissions=["view_rate"]), "rooms", types, price="1").status_code == 403
    assert "Select a valid choice" in send(signed_in(make_hotel()), "rooms", types, price="1").text
    assert not Rate.objects.exists()


@pytest.mark.parametrize("query", ["month=9999-12", "month=%00", "month=0001-01", "rooms=x&night=soon"])
def test_a_mangled_address_shows_this_month(hotel, query):
    assert signed_in(hotel).get(f"{URL}?{query}").context["month"] == hotel.today().replace(day=1)


def test_the_pages_queries_do_not_grow_with_the_hotel(hotel):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert owner.get(f"{URL}?month={day(0):%Y-%m}").status_code == 200
        return len(captured)

    owner = signed_in(hotel)
    small = queries()
    for code in "abc":
        RoomType.objects.create(hotel=hotel, code=code, name=code, max_guests=2, price=Decimal(1))
        Menu.objects.create(hotel=hotel, code=code, name=code, portions=2, price=Decimal(1))
    book(hotel, stay(portions=1))
    set_rooms(hotel, price="5")
    assert queries() == small
