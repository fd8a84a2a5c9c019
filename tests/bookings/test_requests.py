import datetime as dt
from dataclasses import replace
from decimal import Decimal

import pytest
import time_machine

from reservations.bookings import services as bookings
from reservations.core.errors import Invalid, KeyReused, PriceChanged
from reservations.core.states import Channel
from reservations.models import Booking, CancellationTier, Rate
from reservations.pricing.queries import as_sold, fee_if_cancelled_now
from reservations.pricing.quotes import StaffOverrides
from reservations.pricing.summaries import summarise
from tests.builders import GUEST, amend, book, caller, cancel, day, left, make_hotel, stay

pytestmark = pytest.mark.django_db


def in_tokyo(offset, hour, minute=0):
    moment = dt.datetime.combine(day(offset), dt.time(hour, minute), dt.timezone(dt.timedelta(hours=9)))
    return time_machine.travel(moment.astimezone(dt.UTC), tick=False)


def refused_fields(*args, **kwargs):
    with pytest.raises(Invalid) as refusal:
        book(*args, **kwargs)
    assert not Booking.objects.exists()
    return [problem.field for problem in refusal.value.problems]


def test_a_key_gives_the_same_booking_even_after_its_date_has_passed():
    hotel, sender = make_hotel(), caller()
    first = bookings.book(hotel, GUEST, stay(), sender)
    with in_tokyo(5, 12):
        assert bookings.book(hotel, GUEST, stay(), sender) == first
    with pytest.raises(KeyReused):
        bookings.book(hotel, GUEST, stay(cars=1), sender)
    assert Booking.objects.count() == 1


def test_after_the_hotels_midnight_only_the_desk_sells_the_night():
    hotel = make_hotel()
    with in_tokyo(1, 0, 2):
        assert refused_fields(hotel, channel=Channel.WEB) == ["check_in"]
        assert book(hotel, channel=Channel.DESK).status == "confirmed"
    with in_tokyo(0, 23, 58):
        assert book(hotel, channel=Channel.WEB).status == "confirmed"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", " "),
        ("name", "A\x00"),
        ("name", "A\r\nBcc: x"),
        ("name", "\ud800"),
        ("email", ""),
        ("notes", "x" * 4001),
    ],
    ids=range(6),
)
def test_bad_guest_details_are_refused_by_field(field, value):
    assert refused_fields(make_hotel(), guest=replace(GUEST, **{field: value})) == [f"guest.{field}"]


def test_full_width_contact_details_are_stored_plain_and_a_name_as_typed():
    guest = replace(GUEST, name=" 佐藤　愛子 ", email=" ａｉｋｏ＠example.com", phone="０９０－１２３４")
    booking = book(make_hotel(), guest=guest)
    assert (booking.name, booking.email, booking.phone) == ("佐藤　愛子", "aiko@example.com", "090-1234")


def test_a_guest_is_never_charged_a_price_they_did_not_see():
    hotel = make_hotel()
    with pytest.raises(PriceChanged):
        book(hotel, shown_total=Decimal(19000))
    assert left(hotel) == [(2, 4, 1)] * 2
    assert book(hotel, shown_total=Decimal(20000)).status == "confirmed"


def test_a_sold_price_does_not_move_when_rates_do():
    hotel = make_hotel()
    booking = book(hotel, stay(portions=2, cars=1))
    hotel.room_types.update(price=1)
    summary = summarise(hotel, as_sold(booking))
    assert [(row.name, row.detail, row.amount) for row in summary.rows] == [
        ("Twin", "2 nights", 20000),
        ("Set dinner", "2 portions", 6000),
        ("Standard", "2 nights", 1000),
    ]


def test_staff_may_override_a_rule_but_never_stock():
    hotel = make_hotel(rooms=1)
    Rate.objects.create(
        room_type=hotel.room_types.get(), first_night=day(0), last_night=day(0), stop_sell=True
    )
    assert refused_fields(hotel, channel=Channel.DESK) == ["rooms.0.room_type"]
    override = {"channel": Channel.DESK, "overrides": StaffOverrides(override_rules=True)}
    assert [book(hotel, **override).status for _ in range(2)] == ["confirmed", "rejected"]


def test_the_fee_follows_the_terms_of_the_day_of_booking_on_the_hotels_clock():
    hotel = make_hotel()
    CancellationTier.objects.create(hotel=hotel, days_before=3, percent=50)
    paying, excused = book(hotel), book(hotel)
    hotel.cancellation_tiers.update(percent=100)
    with in_tokyo(-4, 23, 59):
        assert fee_if_cancelled_now(paying) == 0
    with in_tokyo(-3, 0, 1):
        with pytest.raises(PriceChanged):
            cancel(paying, shown_fee=Decimal(0))
        assert cancel(paying).cancellation_fee == 10000
        assert cancel(excused, waive_fee=True).cancellation_fee == 0


@pytest.mark.parametrize(
    ("channel", "at_once"), [(Channel.WEB, 10000), (Channel.API, 10000), (Channel.DESK, 0)]
)
def test_putting_a_stay_off_is_no_way_round_a_fee_unless_staff_do_it(channel, at_once):
    hotel = make_hotel()
    for days, percent in ((7, 20), (3, 50), (0, 100)):
        CancellationTier.objects.create(hotel=hotel, days_before=days, percent=percent)
    booking = book(hotel)
    with in_tokyo(-2, 12):
        booking = amend(booking, stay(60, 62), channel=channel)
        assert fee_if_cancelled_now(booking) == at_once
    with in_tokyo(55, 12):
        assert fee_if_cancelled_now(booking) == max(at_once, 4000)
    with in_tokyo(60, 12):
        assert fee_if_cancelled_now(booking) == 20000


def test_a_lookalike_is_flagged_and_still_booked():
    hotel = make_hotel(rooms=3)
    first = book(hotel)
    same_address = book(hotel, stay(1, 3), guest=replace(GUEST, name="A. Sato", email="AIKO@example.com"))
    other_nights = book(hotel, stay(3, 4))
    assert (same_address.status, same_address.possible_duplicate_of, other_nights.possible_duplicate_of) == (
        "confirmed",
        first,
        None,
    )
