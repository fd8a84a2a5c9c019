"""Controls are found by what they say in the page's language, as a guest finds them."""

import pytest
from django.urls import reverse
from django.utils import translation
from playwright.sync_api import expect

from reservations.models import Booking, CancellationTier
from tests.browser.checks import DESKTOP, PHONE, assert_accessible, assert_fits_the_screen
from tests.builders import book, day, left, make_hotel, request_booking, stay
from tests.fixtures import settled
from tests.web.visitor import settle

expect.set_options(timeout=30_000)


class Guest:
    def __init__(self, page, language="en"):
        self.page, self.language = page, language

    def words(self, english):
        with translation.override(self.language):
            for_guests = translation.pgettext("guest", english)
            return translation.gettext(english) if for_guests == english else for_guests

    def field(self, label):
        return self.page.get_by_label(self.words(label), exact=True).first

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=self.words(name), exact=True).first.click()

    def sees(self, heading):
        expect(self.page.get_by_role("heading", name=self.words(heading), exact=True)).to_be_visible()

    def inspects(self, heading):
        self.sees(heading)
        self.page.wait_for_load_state()
        assert_accessible(self.page)
        assert_fits_the_screen(self.page)

    def searches(self):
        self.page.goto("/")
        self.field("Check-in").fill(str(day(0)))
        self.field("Check-out").fill(str(day(2)))
        self.press("See rooms and prices")

    def fills_in_the_form(self):
        self.press("Choose this room", "link")
        self.field("Portions").select_option("2")
        self.field("Space for your car").select_option("standard")
        self.field("Name").fill("Aiko Sato")
        self.field("E-mail").fill("aiko@example.com")


@pytest.mark.parametrize(("size", "language"), [(PHONE, "en"), (DESKTOP, "ja")])
def test_a_guest_books_changes_and_cancels(open_page, worker, size, language):
    hotel = make_hotel()
    CancellationTier.objects.create(hotel=hotel, days_before=90, percent=10)
    page = open_page(size, language)
    guest, total = Guest(page, language), page.locator(".total")
    guest.searches()
    expect(page.locator("html")).to_have_attribute("lang", language)
    expect(page.locator(".deal")).to_contain_text("20,000")
    guest.inspects(hotel.name)
    guest.fills_in_the_form()
    expect(total).to_contain_text("27,000")
    guest.inspects("Your booking")
    guest.press("Continue")
    guest.inspects("Check and confirm")
    guest.press("Confirm booking")
    guest.inspects("Your booking is confirmed")

    guest.press("Change booking", "link")
    guest.field("Check-out").fill(str(day(3)))
    expect(page.get_by_label(guest.words("Portions"))).to_have_count(3)
    guest.press("Continue")
    guest.sees("Check and confirm")
    expect(total).to_contain_text("37,500")
    guest.press("Confirm the change")
    expect(page.get_by_text(guest.words("Your change has been made."))).to_be_visible()
    assert left(hotel, 0, 3) == [(1, 2, 0), (1, 4, 0), (1, 4, 0)]

    guest.press("Cancel booking", "link")
    guest.inspects("Cancel this booking?")
    expect(page.locator(".amount")).to_contain_text("3,750")
    guest.press("Yes, cancel it")
    guest.sees("Your booking is cancelled")
    assert left(hotel, 0, 3) == [(2, 4, 1)] * 3
    assert Booking.objects.get().language == language


def test_without_javascript_a_full_car_park_is_explained_and_left_out(open_page, worker):
    hotel = make_hotel()
    guest = Guest(open_page(PHONE, java_script_enabled=False))
    guest.searches()
    guest.fills_in_the_form()
    guest.press("Continue")
    settled(request_booking(hotel, stay(cars=1)))
    guest.press("Confirm booking")
    guest.sees("We could not make this booking")
    expect(guest.field("Name")).to_have_value("Aiko Sato")
    guest.press("Book without parking")
    guest.press("Confirm booking")
    guest.sees("Your booking is confirmed")
    assert left(hotel) == [(0, 2, 0), (0, 4, 0)]


def test_the_keyboard_alone_books_and_the_back_button_gives_the_same_booking(page):
    hotel, guest = make_hotel(), Guest(page)

    def tab_to(control):
        expect(control).to_be_visible()
        for _ in range(40):
            page.keyboard.press("Tab")
            if control.evaluate("one => one === document.activeElement"):
                return
        pytest.fail(f"Tab never reached {control}")

    page.goto(f"/?check_in={day(0)}&check_out={day(2)}")
    tab_to(page.get_by_role("link", name="Choose this room"))
    page.keyboard.press("Enter")
    tab_to(guest.field("Name"))
    page.keyboard.type("Aiko Sato\n")
    expect(page.get_by_role("alert")).to_be_focused()
    guest.inspects("Please check the form")
    tab_to(guest.field("E-mail"))
    page.keyboard.type("aiko@example.com\n")
    tab_to(page.get_by_role("button", name="Confirm booking"))
    page.keyboard.press("Enter")
    guest.inspects("We are making your booking")
    expect(page.get_by_role("status")).to_contain_text("Your request is saved")

    page.go_back()
    guest.press("Confirm booking")
    guest.sees("We are making your booking")
    booking = settle()
    guest.sees("Your booking is confirmed")
    assert list(hotel.bookings.all()) == [booking]


def test_the_language_switch_keeps_a_half_filled_form(page):
    make_hotel()
    guest = Guest(page)
    guest.searches()
    guest.fills_in_the_form()
    guest.press("日本語")
    expect(page.locator("html")).to_have_attribute("lang", "ja")
    guest.language = "ja"
    expect(guest.field("Name")).to_have_value("Aiko Sato")
    expect(guest.field("Portions")).to_have_value("2")


def test_the_pages_off_the_main_path_are_accessible_and_send_no_link_as_referer(open_page):
    hotel, page = make_hotel(rooms=1), open_page(PHONE)
    guest, referers = Guest(page), []
    page.on("request", lambda request: referers.append(request.headers.get("referer", "")))
    book(hotel)
    refused = book(hotel)
    guest.searches()
    guest.inspects("We have no room for these dates")
    page.locator(".nearest a").first.click()
    expect(page.get_by_role("link", name="Choose this room")).to_be_visible()
    page.goto(reverse("guest:booking", args=[refused.token]))
    guest.inspects("We could not make this booking")
    guest.press("Find your booking", "link")
    guest.inspects("Find your booking")
    page.goto("/nowhere")
    guest.inspects("We cannot find that page")
    assert any(referers) and not any(refused.token in referer for referer in referers)


def test_back_from_the_review_brings_the_form_as_it_was_sent(page):
    make_hotel()
    guest = Guest(page)
    guest.searches()
    guest.fills_in_the_form()
    guest.field("Check-out").fill(str(day(3)))
    page.get_by_label("Portions").nth(2).select_option("1")
    expect(page.locator(".total")).to_contain_text("40,500")
    guest.press("Continue")
    guest.sees("Check and confirm")
    page.go_back()
    expect(page.get_by_label("Portions").nth(2)).to_have_value("1")
    expect(page.locator(".total")).to_contain_text("40,500")
    guest.field("Name").fill("Aiko Satoh")
    guest.field("Name").blur()
    page.reload()
    expect(guest.field("Name")).to_have_value("Aiko Satoh")
    page.route("**/book/", lambda route: route.abort())
    page.get_by_label("Portions").nth(2).select_option("2")
    expect(page.get_by_text("We could not update the price")).to_be_visible()
    expect(page.locator(".total")).to_be_hidden()


def test_back_brings_a_form_to_which_a_room_was_added(page):
    make_hotel()
    guest = Guest(page)
    guest.searches()
    guest.fills_in_the_form()
    guest.press("Add a room")
    expect(page.get_by_label("Room type")).to_have_count(2)
    guest.press("Continue")
    guest.sees("Check and confirm")
    page.go_back()
    expect(page.get_by_label("Room type")).to_have_count(2)
    expect(guest.field("Name")).to_have_value("Aiko Sato")


@pytest.mark.parametrize("presses", [True, False], ids=["by the button", "in place"])
def test_a_guest_who_loses_the_last_room_tries_other_dates_without_typing_again(open_page, presses):
    hotel, page = make_hotel(rooms=1), open_page(PHONE)
    guest = Guest(page)
    guest.searches()
    guest.fills_in_the_form()
    guest.press("Continue")
    page.locator("[value=confirm]").first.wait_for()
    book(hotel)
    page.locator("[value=confirm]").first.click()
    guest.inspects("We could not make this booking")
    expect(page.locator("#rooms option:checked").first).to_have_text("Full: Twin")
    if presses:
        guest.press("Change the dates or the room")
        guest.sees("Your booking")
        page.wait_for_load_state()
    guest.field("Check-in").fill(str(day(5)))
    expect(page.locator("#rooms option:checked").first).to_have_text("Twin")
    guest.sees("Your booking")
    expect(page.get_by_text("Sold out")).to_have_count(0)
    expect(guest.field("Name")).to_have_value("Aiko Sato")
    expect(guest.field("Portions")).to_have_value("2")
