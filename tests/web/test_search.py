import datetime as dt
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reservations.core.states import Channel
from reservations.models import Rate, Room, RoomType, Tax
from reservations.pricing.catalogue import RoomOffer
from reservations.pricing.parties import share_out
from tests.builders import book, day, make_hotel, stay
from tests.web.visitor import new_client, open_form, search, settle, visit


def offered(page):
    return [link for link in page.links if "/book/" in link]


def suggested(page):
    return [
        link.split("check_in=")[1][:10] for link in page.links if link.startswith("?check_in") and "#" in link
    ]


def add_type(hotel, code, max_guests, price):
    room_type = RoomType.objects.create(hotel=hotel, code=code, name=code, max_guests=max_guests, price=price)
    Room.objects.create(hotel=hotel, type=room_type, name=code)


def rule(hotel, first, last, **settings):
    Rate.objects.create(
        room_type=hotel.room_types.get(), first_night=day(first), last_night=day(last), **settings
    )


def test_the_start_page_helps_with_no_hotel_is_the_only_hotel_and_lists_several(db):
    assert "load_hotel" in visit(new_client(), "/").text
    make_hotel(slug="one")
    assert "check_in" in visit(new_client(), "/").values
    make_hotel(slug="two")
    assert {"/hotels/one/", "/hotels/two/"} <= set(visit(new_client(), "/").links)


def test_an_offer_shows_the_whole_price_with_rates_and_taxes(hotel):
    rule(hotel, 1, 1, price=Decimal(15000))
    Tax.objects.create(hotel=hotel, name="Bath tax", per_adult_night=Decimal(150))
    assert "¥25,600 for 2 nights" in search(hotel).text


def test_a_room_is_offered_when_only_moving_another_stay_makes_space(db):
    hotel = make_hotel(rooms=2)
    book(hotel, stay(0, 1))
    book(hotel, stay(1, 2, room="R2"), channel=Channel.DESK)
    search(hotel).follow("/book/").press(name="Ben", email="b@example.com").press("confirm")
    assert settle().status == "confirmed"


def test_a_room_is_not_offered_when_each_night_has_one_but_pins_keep_them_apart(db):
    hotel = make_hotel(rooms=2)
    book(hotel, stay(0, 1, room="R1"), channel=Channel.DESK)
    book(hotel, stay(1, 2, room="R2"), channel=Channel.DESK)
    assert not offered(search(hotel))
    assert "Full: Twin" in open_form(hotel).text
    assert book(hotel).status == "rejected"


def test_full_dates_bring_the_nearest_open_ones_that_the_rules_allow(db):
    hotel = make_hotel(rooms=1)
    book(hotel, stay(-1, 2))
    rule(hotel, 2, 2, closed_to_arrival=True)
    page = search(hotel)
    assert suggested(page) == [str(day(-3)), str(day(3)), str(day(4))]
    assert offered(search(hotel, 3, 5))


def test_a_selling_rule_is_explained_and_the_room_is_not_offered(hotel):
    rule(hotel, 0, 5, min_nights=3)
    page = search(hotel)
    assert not offered(page)
    assert "at least 3 nights" in page.text


def test_a_party_is_offered_a_mix_of_types_when_no_one_type_has_enough(db):
    hotel = make_hotel(rooms=1)
    add_type(hotel, "small", 2, 7000)
    form = search(hotel, rooms=2, adults=4, child_ages="5").follow("/book/")
    assert (form.values["room0-type"], form.values["room0-child_ages-0"]) == ("twin", "5")
    assert (form.values["room1-type"], form.values["room1-adults"]) == ("small", "2")


@pytest.mark.parametrize("adults", range(3, 7))
@pytest.mark.parametrize("children", range(5))
def test_a_party_is_spread_evenly_with_the_fullest_room_first(adults, children):
    ages = tuple(range(children))
    rooms = share_out(adults, ages, [RoomOffer(max_guests=4, price=Decimal(1))] * 3)
    sizes = [grown + len(children) for grown, children in rooms]
    assert sizes == sorted(sizes, reverse=True) and sizes[0] - sizes[-1] <= 1
    assert (sum(sizes), sorted(age for _, children in rooms for age in children)) == (
        adults + children,
        [*ages],
    )


def with_a_family_room(hotel, **columns):
    hotel.room_types.update(max_guests=2)
    family = hotel.room_types.create(code="family", name="Family", max_guests=4, price=20000, **columns)
    family.units.create(hotel=hotel, name="F1")
    return hotel


def parties(page):
    stays = [quote.stay for card in page.response.context["cards"] for quote in card.offer.quotes]
    return [sorted((room.code, room.adults, room.child_ages) for room in stay.rooms) for stay in stays]


def test_a_party_is_split_unevenly_where_the_rooms_differ(hotel):
    with_a_family_room(hotel, max_infants=1)
    assert parties(search(hotel, adults=6, rooms=2)) == [[("family", 4, ()), ("twin", 2, ())]] * 2
    assert parties(search(hotel, adults=6, rooms=2, child_ages="1"))[0] == [
        ("family", 4, (1,)),
        ("twin", 2, ()),
    ]
    assert "We have no room" in search(hotel, adults=7, rooms=2).text
    assert "needs more rooms" in search(hotel, adults=9, rooms=2).text


def test_rooms_of_a_party_may_be_on_different_plans(hotel):
    for code in ("twin", "family"):
        hotel.plans.create(code=code, name=f"For the {code}", room_types=[code])
    page = search(with_a_family_room(hotel), adults=6, rooms=2)
    assert "Twin · For the twin + Family · For the family" in page.text
    assert [page.follow("/book/").values[f"room{n}-plan"] for n in range(2)] == ["twin", "family"]


def test_a_minimum_stay_says_why_and_offers_the_longer_stay(hotel):
    hotel.room_types.get().rates.create(first_night=day(-90), last_night=day(90), min_nights=3)
    page = search(hotel, 0, 1)
    assert "We have no room" not in page.text and "sold for at least 3 nights" in page.text
    assert [(quote.stay.check_in, quote.stay.check_out) for quote in page.response.context["nearest"]] == [
        (day(0), day(3)),
        (day(-2), day(1)),
    ]


def test_a_party_too_large_for_any_room_is_told_to_take_more(hotel):
    page = search(hotel, adults=4)
    assert "needs more rooms" in page.text and not offered(page)


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ({"check_out": day(0)}, "check_out"),
        ({"check_out": day(15)}, "check_out"),
        ({"check_in": "2020-01-01", "check_out": "2020-01-02"}, "check_in"),
        ({"check_in": "9999-12-30", "check_out": "9999-12-31"}, "check_in"),
        ({"check_in": "0001-01-01"}, "check_in"),
        ({"check_in": "2031-02-30"}, "check_in"),
        ({"check_in": "03/04/2031"}, "check_in"),
        ({"check_in": "\x00"}, "check_in"),
        ({"adults": "0"}, "adults"),
        ({"adults": "9" * 5000}, "adults"),
        ({"rooms": "3"}, "adults"),
        ({"rooms": "4", "adults": "8"}, "rooms"),
        ({"child_ages": "18"}, "child_ages"),
        ({"child_ages": "1.5"}, "child_ages"),
    ],
)
def test_a_bad_search_names_its_field(hotel, query, field):
    page = search(hotel, **query)
    assert page.error(field) and not offered(page)


def test_the_page_asks_the_database_as_often_however_many_bookings_there_are(db):
    hotel = make_hotel(rooms=12, spaces=12, portions=40)

    def queries():
        with CaptureQueriesContext(connection) as made:
            search(hotel).follow("/book/")
        return len(made)

    book(hotel, stay(portions=2, cars=1))
    few = queries()
    for number in range(16):
        book(hotel, stay(number % 4, number % 4 + 2, portions=1, cars=1))
    assert queries() == few


def test_the_form_starts_on_the_hotels_today_and_not_the_servers(hotel, time_machine):
    time_machine.move_to(dt.datetime(2031, 8, 12, 16, tzinfo=dt.UTC))
    assert visit(new_client(), "/").values["check_in"] == "2031-08-13"
