from decimal import Decimal

import pytest

from reservations.core.errors import Invalid
from reservations.folio import cash
from reservations.folio import services as folio
from reservations.staff.roles import Role
from tests.admin.desk import at, clerk, submit, url
from tests.admin.staff import in_role
from tests.builders import book, make_hotel
from tests.folio.bills import enter
from tests.imports.sheets import file_of, import_file, row

pytestmark = pytest.mark.django_db


def test_a_count_shows_what_is_missing_and_the_next_starts_from_it():
    hotel = make_hotel(currency="EUR")
    booking = book(hotel)
    enter(book(make_hotel()), 999)
    with at(-1):
        enter(booking, 50)
    with at(0):
        desk = in_role(Role.FRONT_DESK, hotel)
        enter(booking, "135.40"), enter(booking, 10, "refund"), enter(booking, 70, method="card")
        form = desk.get(url("cash_count"))
        for _ in range(2):
            page = submit(desk, form, {"opening_float": "200", "counted": "320"})
        assert "−€5.40" in page.text
        assert (hotel.cash_counts.get().takings, hotel.cash_counts.get().difference) == (
            Decimal("125.40"),
            Decimal("-5.40"),
        )
        slip = enter(booking, 30)
    with at(2):
        enter(booking, 7), folio.reverse(slip, clerk())
        assert cash.count_cash(hotel, Decimal(200), Decimal(207), clerk()).difference == 0


def test_a_count_is_refused_if_cash_came_in_or_another_clerk_counted_meanwhile():
    hotel = make_hotel()
    booking, desk = book(hotel), in_role(Role.FRONT_DESK, hotel)
    for meanwhile in (
        lambda: enter(booking, 5),
        lambda: cash.count_cash(hotel, Decimal(0), Decimal(5), clerk()),
    ):
        form = desk.get(url("cash_count"))
        meanwhile()
        assert "takings have changed" in submit(desk, form, {"opening_float": "0", "counted": "5"}).text
    with pytest.raises(Invalid, match="counted"):
        cash.count_cash(hotel, Decimal(0), Decimal("0.5"), clerk())
    assert hotel.cash_counts.count() == 1


def test_a_hotel_names_its_own_ways_of_paying_and_a_retired_one_stays_in_the_reports():
    hotel = make_hotel()
    booking, owner = book(hotel), in_role(Role.OWNER, hotel)
    add = url("reservations_paymentmethod_add")
    assert "already in use" in owner.post(add, {"name": "CASH"}).text
    owner.post(add, {"name": "Gift voucher", "is_cash": "on"})
    voucher = hotel.payment_methods.get(name="Gift voucher")
    submit(owner, owner.get(url("booking_entry", booking.pk, "payment")), {"method": voucher.code})
    assert cash.takings_of(hotel).amount == 20000
    owner.post(
        url("reservations_paymentmethod_change", voucher.pk),
        {"name": "Voucher", "position": 5, "retired": "on"},
    )
    with pytest.raises(Invalid, match="how it was paid"):
        enter(booking, 1, method=voucher.code)
    header = b"".join(owner.get(url("reports_file", "csv"))).decode().splitlines()[0]
    assert "Cash (JPY),Card (JPY),Bank transfer (JPY),Other (JPY),Voucher (JPY)" in header


def test_what_an_imported_booking_had_paid_is_not_in_the_drawer():
    hotel = make_hotel()
    hotel.payment_methods.update(is_cash=True)
    cash.count_cash(hotel, Decimal(0), Decimal(0), clerk())
    import_file(hotel, file_of(row(reference="A", total=9000, paid=9000)))
    enter(hotel.bookings.get(), 5)
    assert (hotel.bookings.get().folio_entries.count(), cash.takings_of(hotel).amount) == (2, 5)
