"""A site's sale for which there is no room, no dinner or no parking."""

import random
from contextlib import suppress
from dataclasses import replace

import pytest
from django.core import mail
from django.db import connection
from django.test.utils import CaptureQueriesContext

from reservations.core.db import locks
from reservations.core.errors import Invalid
from reservations.core.states import Channel
from reservations.frontdesk import overbookings
from reservations.guests.queries import guest_of
from reservations.inventory import out_of_order
from reservations.inventory.queries import stay_of
from reservations.inventory.readiness import statuses
from reservations.models import ROOMS, Booking, Room
from reservations.monitoring import audit
from tests.admin.desk import clerk, move
from tests.admin.staff import make_staff
from tests.builders import amend, book, caller, cancel, day, left, make_hotel, stay
from tests.channels.selling import add_suite, connected, noon, said, save, sold
from tests.holdings import put_in, seats
from tests.mail.outbox import send_due
from tests.payments.paying import fresh


@pytest.fixture
def inn(clock, channex):
    hotel = make_hotel(rooms=1, email="desk@example.com")
    add_suite(hotel)
    return connected(hotel, channex)


def twin(channex, code, first, leaving, rooms=1, **fields):
    return sold(channex, code, *[channex.room(day(first), day(leaving))] * rooms, **fields)


def test_others_are_moved_before_anyone_is_overbooked(hotel, channex):
    book(hotel, stay(0, 1))
    put_in(book(hotel, stay(1, 2)), "R2")
    assert twin(channex, "1", 0, 2).status == "confirmed"


def test_it_is_kept_told_of_and_has_each_night_before_anyone_else(inn, channex, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.locmem.EmailBackend"
    first, second = book(inn, stay(0, 1)), book(inn, stay(1, 2))
    booking, later = twin(channex, "1", 0, 2), twin(channex, "2", 0, 1)
    send_due()
    assert (booking.status, booking.total, seats(booking)) == ("overbooked", 18000, [])
    assert said(inn)[0].startswith("Overbooked by Booking.com: Twin: none is free on")
    assert f"Seaside Inn: booking {booking.reference} is overbooked" in [one.subject for one in mail.outbox]
    cancel(second)
    assert (fresh(booking).status, book(inn, stay(1, 2)).status) == ("overbooked", "rejected")
    cancel(first)
    assert (fresh(booking).status, fresh(later).status, fresh(booking).short_since) == (
        "confirmed",
        "overbooked",
        None,
    )


@pytest.mark.parametrize("how", ["amendment", "no_show", "early", "repair", "new room", "site"])
def test_whatever_frees_a_room_gives_it_to_the_overbooked(inn, channex, clock, how):
    user = make_staff(inn)
    if how == "repair":
        request = out_of_order.OutOfOrderRequest(ROOMS, inn.rooms.get(name="R1"), day(0), day(2), "Leak")
        out_of_order.take_out(request, user, "key")
    else:
        other = twin(channex, "0", 0, 3) if how == "site" else book(inn, stay(0, 3))
    booking = twin(channex, "1", 1, 3)
    assert booking.status == "overbooked"
    clock.move_to(noon(0))
    {
        "amendment": lambda: amend(other, stay(0, 1)),
        "no_show": lambda: move(other, "no_show"),
        "early": lambda: move(move(other, "check_in"), "check_out"),
        "repair": lambda: out_of_order.put_back_in_order(inn.blocks.get(), user),
        "new room": lambda: save(inn, Room(hotel=inn, type=inn.room_types.get(code="twin"), name="R2")),
        "site": lambda: twin(channex, "0", 5, 6, status="modified"),
    }[how]()
    assert (fresh(booking).status, booking.events.filter(kind="room_found").count()) == ("confirmed", 1)


def test_guests_in_house_who_are_given_another_room_leave_theirs_dirty(inn, channex, clock):
    book(inn, stay(1, 2))
    booking = twin(channex, "1", 0, 2)
    clock.move_to(noon(0))
    move(booking, "check_in")
    clock.move_to(noon(1))
    overbookings.give_room(booking, 1, inn.room_types.get(code="suite"), make_staff(inn))
    assert [str(status) for status in statuses(inn).values()] == ["R1 dirty"]


def test_one_of_two_rooms_is_upgraded_once(inn, channex):
    booking, suite = twin(channex, "1", 0, 2, rooms=2), inn.room_types.get(code="suite")
    (short,) = overbookings.rooms_short(booking)
    assert overbookings.types_with_room(booking, short) == [suite]
    overbookings.give_room(booking, short.slot, suite, make_staff(inn))
    assert (fresh(booking).status, fresh(booking).total, seats(booking)[1]) == (
        "confirmed",
        36000,
        {0: "S1", 1: "S1"},
    )
    with pytest.raises(Invalid, match="have a room now"):
        overbookings.give_room(booking, short.slot, suite, make_staff(inn))
    longer = twin(channex, "1", 0, 3, rooms=2, status="modified")
    assert (longer.status, seats(longer)[1][2]) == ("confirmed", "S1")


@pytest.mark.parametrize(
    ("rooms", "keep_nights", "status", "total"),
    [(1, False, "cancelled", 27000), (1, True, "confirmed", 18000), (2, True, "confirmed", 18000)],
)
def test_guests_are_sent_elsewhere_with_no_fee(inn, channex, rooms, keep_nights, status, total):
    inn.cancellation_tiers.create(days_before=100, percent=100)
    book(inn, stay(0, 1))
    booking, desk = twin(channex, "1", 0, 3, rooms), caller(Channel.DESK)
    for _ in range(2):
        overbookings.send_elsewhere(booking, desk, "The Harbour Hotel", keep_nights=keep_nights)
    booking = fresh(booking)
    assert (booking.status, booking.total, booking.cancellation_fee, said(inn)) == (status, total, 0, [])
    assert booking.events.get(kind="sent_elsewhere").details["reason"] == "The Harbour Hotel"


def test_a_revision_that_does_not_fit_keeps_the_nights_it_had_and_a_later_one_mends_it(inn, channex):
    book(inn, stay(2, 3))
    twin(channex, "1", 0, 2)
    booking = twin(channex, "1", 1, 3, status="modified")
    assert (booking.status, seats(booking), left(inn, 0, 1)[0][0]) == ("overbooked", [{1: "R1"}], 1)
    twin(channex, "1", 1, 3, status="modified", notes="Late", amount="20000")
    assert booking.events.filter(kind="oversold").count() == 1
    assert twin(channex, "1", 1, 2, status="modified").status == "confirmed"


def test_the_desk_can_add_a_car_and_check_in_for_the_nights_that_have_a_room(inn, channex, clock):
    book(inn, stay(1, 2))
    booking, none = twin(channex, "1", 0, 2), twin(channex, "2", 0, 1)
    wanted = replace(stay_of(booking), parking=stay(cars=1).parking)
    booking = amend(booking, wanted, guest=guest_of(booking), channel=Channel.DESK)
    assert (booking.status, booking.cars.count(), seats(booking)) == ("overbooked", 1, [{0: "R1"}])
    clock.move_to(noon(0))
    with pytest.raises(Invalid, match="no room for these guests tonight"):
        move(none, "check_in")
    assert (move(none, "no_show").status, move(booking, "check_in").status) == ("no_show", "checked_in")
    assert said(inn)[0].startswith("Overbooked")
    overbookings.send_elsewhere(booking, caller(Channel.DESK), "Next door")
    assert (fresh(booking).check_out, fresh(booking).status) == (day(1), "checked_in")


def test_a_guest_in_house_whose_room_is_promised_gets_another_and_the_desk_is_told(hotel, channex, clock):
    booking = twin(channex, "1", 0, 2)
    put_in(book(hotel, stay(2, 3)), "R1", pinned=True)
    clock.move_to(noon(0))
    move(booking, "check_in")
    twin(channex, "1", 0, 3, status="modified")
    assert seats(booking) == [{0: "R1", 1: "R1", 2: "R2"}]
    clock.move_to(noon(2))
    assert said(hotel)[0].startswith("Has to change room")


def test_a_missing_dinner_is_sold_all_the_same_and_held_when_there_is_one(clock, channex):
    hotel = make_hotel(portions=3)
    hotel.plans.create(code="half", name="Two meals", dinner="set")
    connected(hotel, channex)
    other, booking = book(hotel, stay(0, 1)), twin(channex, "1", 0, 2)
    assert (booking.status, [meal.portions for meal in booking.dinners.all()]) == ("confirmed", [2, 2])
    assert "Set dinner: 1 portion short" in said(hotel)[0]
    cancel(other)
    assert (left(hotel), said(hotel)) == ([(1, 1, 1)] * 2, [])


def test_the_audit_sees_a_room_on_sale_while_a_guest_has_none(inn, channex):
    book(inn)
    twin(channex, "1", 0, 2)
    spare = Room.objects.create(hotel=inn, type=inn.room_types.get(code="twin"), name="R2")
    with locks.writing():
        Booking.objects.filter(status="overbooked").update(status="confirmed")
    assert [finding.invariant for finding in audit.findings()] == [11, 11]
    save(inn, spare)


@pytest.mark.parametrize("seed", range(2))
def test_the_audit_holds_whatever_the_site_and_the_desk_do(clock, channex, seed):
    chance, hotel, today = random.Random(seed), make_hotel(rooms=2, portions=3), 0
    suite, user = add_suite(hotel), make_staff(hotel)
    hotel.plans.create(code="half", name="Two meals", dinner="set")
    connected(hotel, channex)
    for _ in range(45):
        clock.move_to(max(noon(today), hotel.now()))
        clock.shift(1)
        first = today + chance.randrange(4)
        dates, code = (first, first + chance.randint(1, 3)), str(chance.randrange(5))
        some = chance.choice([None, *Booking.objects.current().order_by("id")])
        with suppress(Invalid):
            match chance.randrange(11) if some else 0:
                case 0 | 1 | 2:
                    twin(channex, code, *dates, chance.choice([1, 1, 2]), status="modified")
                case 3:
                    sold(channex, code, status="cancelled")
                case 4:
                    book(hotel, stay(*dates, adults=1, cars=chance.randrange(2)))
                case 5:
                    cancel(some)
                case 6:
                    amend(some, stay(*dates, cars=1), channel=Channel.DESK)
                case 7:
                    move(some, chance.choice(["check_in", "check_in", "check_out", "no_show"]))
                case 8:
                    overbookings.give_room(some, some.rooms.last().slot, suite, user)
                case 9:
                    overbookings.send_elsewhere(some, clerk(), "Away", keep_nights=chance.random() < 0.5)
                case 10:
                    today += 1
        assert audit.findings() == []
        assert not any("system error" in text for text in said(hotel))
    assert hotel.events.filter(kind="oversold").exists()


def test_a_later_price_leaves_out_the_room_that_was_sent_elsewhere(clock, channex):
    connected(make_hotel(rooms=1), channex)
    booking = sold(channex, "1", *[channex.room(day(0), day(2))] * 2)
    overbookings.send_elsewhere(booking, caller(Channel.DESK), "Away")
    booking = sold(channex, "1", *[channex.room(day(0), day(2), "9500.00")] * 2, status="modified")
    assert (booking.rooms.count(), booking.total) == (1, 19000)


def test_a_cancellation_costs_no_more_for_overbookings_and_repairs_on_other_nights(inn, channex, admin_user):
    def queries_to_cancel():
        booking = book(inn, stay(0, 1, portions=2, cars=1))
        with CaptureQueriesContext(connection) as queries:
            assert cancel(booking).status == "cancelled"
        return len(queries)

    def add_trouble(night):
        book(inn, stay(night, night + 1))
        assert twin(channex, str(night), night, night + 1).status == "overbooked"
        leak = out_of_order.OutOfOrderRequest(
            ROOMS, inn.rooms.get(name="R1"), day(night + 1), day(night + 2), "Leak"
        )
        out_of_order.take_out(leak, admin_user, str(night))

    add_trouble(3)
    with_one = queries_to_cancel()
    add_trouble(6), add_trouble(9)
    assert queries_to_cancel() == with_one


def test_a_stay_in_two_rooms_gets_one_when_a_pin_on_another_night_goes(hotel, channex):
    pinned, between, last = book(hotel, stay(0, 1)), book(hotel, stay(0, 2)), book(hotel, stay(2, 3))
    assert seats(pinned) != seats(between)
    put_in(pinned, seats(pinned)[0][0], pinned=True)
    put_in(last, seats(pinned)[0][0], pinned=True)
    booking = twin(channex, "1", 1, 3)
    assert (booking.status, len(set(seats(booking)[0].values()))) == ("overbooked", 2)
    cancel(pinned)
    assert (fresh(booking).status, len(set(seats(booking)[0].values()))) == ("confirmed", 1)
