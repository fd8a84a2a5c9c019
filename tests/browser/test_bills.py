"""The pages on which fees and taxes are shown, chosen and set up."""

import pytest
from playwright.sync_api import expect

from reservations.core.states import Channel
from tests.admin.desk import at, move, page_of, url
from tests.admin.staff import signed_in
from tests.browser.checks import DESKTOP, PHONE, assert_accessible, assert_fits_the_screen
from tests.builders import amend, book, day, make_hotel, stay

screens = pytest.mark.parametrize(("size", "language"), [(DESKTOP, "en"), (PHONE, "ja")])


@pytest.fixture
def hotel(transactional_db):
    hotel = make_hotel(rooms=4, portions=9)
    hotel.room_types.update(max_infants=1)
    hotel.cancellation_tiers.create(days_before=100, percent=50)
    bands = [{"from": "0", "amount": "200"}, {"from": "6000", "amount": "400"}]
    hotel.taxes.create(name="Lodging tax", bands=bands, min_age=12)
    return hotel


def assert_usable(page):
    assert_accessible(page)
    assert_fits_the_screen(page)


@screens
def test_a_guest_sees_the_fee_before_shortening_a_stay_and_afterwards(hotel, open_page, size, language):
    booking, page = book(hotel, stay(0, 5)), open_page(size, language)
    page.goto(f"/hotels/{hotel.slug}/?check_in={day(0)}&check_out={day(1)}&adults=2")
    assert_usable(page)
    page.goto(f"/booking/{booking.token}/change/")
    page.locator("[name=check_out]").fill(str(day(1)))
    page.locator("button[value=review]").last.click()
    expect(page.locator("[name=fee]")).to_have_value("20000")
    expect(page.locator("tr.fee")).to_contain_text("20,000")
    assert_usable(page)
    amend(booking, stay(0, 1), channel=Channel.WEB)
    page.goto(f"/booking/{booking.token}/")
    expect(page.locator("tr.fee")).to_contain_text("20,000")
    assert_usable(page)


@screens
def test_staff_see_fees_and_taxes_on_every_page_that_has_them(hotel, open_page, live_server, size, language):
    booking = amend(book(hotel, stay(0, 5, rooms=2)), stay(0, 4, rooms=2, portions=4))
    page = open_page(size, language)

    def shows(text):
        expect(page.locator("main")).to_contain_text(text)
        assert_usable(page)

    with at(1):
        cookies = signed_in(hotel).cookies
        page.context.add_cookies(
            [{"name": name, "value": each.value, "url": live_server.url} for name, each in cookies.items()]
        )
        move(booking, "check_in")
        for address, text in (
            (url("booking_tax_exemption", booking.pk, 1), booking.name),
            (url("reservations_tax_changelist"), "400"),
            (url("reservations_tax_change", hotel.taxes.get().pk), "Lodging tax"),
            (f"{url('guest_taxes')}?date={day(0)}", "Lodging tax"),
            (url("booking_amend", booking.pk), booking.name),
        ):
            page.goto(address)
            shows(text)
        page.locator("#id_check_out").fill(str(day(2)))
        shows("24,000")
        page.goto(page_of(booking))
        shows("Lodging tax")
        page.locator("form[action$='check_out/']:has([name=slot]) button").last.click()
        expect(page.locator("[name=charge]")).to_have_count(3)
        shows("83,000")
