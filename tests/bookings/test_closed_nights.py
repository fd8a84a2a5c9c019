"""A night that has passed keeps its lines. Whatever is done later is a new line, dated today."""

from decimal import Decimal

import pytest
from django.db import IntegrityError

from reservations.bookings.saga.in_process import run_saga
from reservations.core.db import locks
from reservations.core.states import Channel
from reservations.frontdesk.services import Charge
from reservations.frontdesk.today import movements_on
from reservations.monitoring import audit
from reservations.pricing import quotes
from reservations.pricing.queries import as_sold, lines_of
from reservations.pricing.quotes import StaffOverrides
from reservations.pricing.summaries import summarise
from reservations.reports.queries import figures_by_day
from tests.admin.desk import at, move
from tests.builders import amend, book, day, make_hotel, request_amendment, stay


@pytest.fixture
def hotel(db):
    hotel = make_hotel()
    hotel.room_types.update(per="person", price=11000)
    hotel.taxes.create(name="Consumption tax", percent=10, included=True)
    yield hotel
    assert audit.findings() == []


@pytest.fixture
def in_house(hotel):
    """Two adults on the morning after the second of three nights. Those two nights must not move."""
    booking = book(hotel, stay(0, 3))

    def past():
        return list(booking.lines.filter(night__lt=day(2)).values()), figures_by_day(hotel, day(0), day(1))

    with at(2, 9):
        before = past()
        yield move(booking, "check_in")
        assert past() == before


def at_the_desk(booking, wanted, **overrides):
    return amend(booking, wanted, channel=Channel.DESK, overrides=StaffOverrides(**overrides))


def rows(booking):
    return [(row.name, row.detail, row.amount) for row in summarise(booking.hotel, as_sold(booking)).rows]


def tonight(booking):
    figures = figures_by_day(booking.hotel, day(2), day(2))[0]
    return figures.revenue, figures.of("tax"), figures.of("sold")


def test_a_third_guest_pays_from_tonight_and_it_is_still_one_stay(in_house):
    booking = at_the_desk(in_house, stay(0, 3, adults=3))
    assert (booking.total, tonight(booking)) == (77000, (30000, 3000, 1))
    assert [room.adults for room in movements_on(booking.hotel, day(2)).in_house] == [3]
    assert at_the_desk(booking, stay(0, 4, adults=3)).total == 110000


def test_a_mistake_in_the_party_is_put_right_by_a_correction_dated_today(in_house):
    for _ in range(2):
        booking = at_the_desk(in_house, stay(0, 3, adults=3), correcting=True)
        assert rows(booking) == [("Twin", "3 nights", 77000), ("Twin", "correction", 22000)]
    assert tonight(booking) == (50000, 5000, 1)
    assert rows(at_the_desk(booking, stay(0, 3), correcting=True)) == [("Twin", "3 nights", 66000)]


def test_a_price_agreed_in_mid_stay_is_a_line_dated_today_that_scales_with_the_stay(in_house):
    booking = at_the_desk(in_house, stay(0, 3), agreed_total=Decimal(55000))
    assert rows(booking) == [("Twin", "3 nights", 66000), ("Adjustment to the agreed price", "", -11000)]
    assert tonight(booking) == (10000, 1000, 1)
    assert move(booking, "check_out").total == 44000 - 7333


def test_unused_nights_that_are_charged_are_a_line_dated_today(in_house):
    booking = move(in_house, "check_out", charge=Charge.FULL)
    assert rows(booking) == [("Twin", "2 nights", 44000), ("Unused nights", "", 22000)]
    assert tonight(booking) == (20000, 2000, 0)


def test_the_database_refuses_to_touch_a_closed_night(in_house):
    closed = at_the_desk(in_house, stay(0, 4)).lines.filter(night=day(1), kind="room")
    copy = closed.get()
    copy.pk = None
    for write in (
        closed.delete,
        lambda: closed.update(amount=1),
        lambda: closed.update(night=day(3)),
        copy.save,
    ):
        with pytest.raises(IntegrityError, match="closed"), locks.writing():
            write()


def test_a_change_that_settles_after_midnight_costs_what_was_quoted_and_leaves_the_night_closed(hotel):
    booking = book(hotel)
    with at(0, 23, 59):
        operation, first_night = request_amendment(booking, stay(adults=3)), lines_of(booking)[0]
    with at(1, 0, 1):
        booking = run_saga(operation)
    assert (booking.total, lines_of(booking)[0]) == (66000, first_night)


def test_a_discount_scales_with_the_party_and_moving_the_stay_says_that_it_was_agreed(hotel):
    hotel.room_types.update(price=10000)
    booking = book(hotel, stay(0, 1), overrides=StaffOverrides(agreed_total=Decimal(10000)))
    booking = amend(booking, stay(0, 1, adults=1), channel=Channel.WEB)
    assert (booking.total, lines_of(booking)[0].discount) == (5000, 5000)
    moved, same = (quotes.quote(hotel, stay(n, n + 1), Channel.WEB, amending=booking) for n in (5, 0))
    assert [(each.total, each.leaves_agreed_price) for each in (moved, same)] == [
        (20000, True),
        (10000, False),
    ]
