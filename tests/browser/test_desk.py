import datetime as dt

from playwright.sync_api import expect

from reservations.models import Booking
from reservations.monitoring import audit
from tests.admin.staff import make_staff
from tests.browser.checks import PHONE, assert_accessible, assert_fits_the_screen
from tests.builders import make_hotel

PATIENCE = 30_000


def test_a_clerk_sells_a_stay_checks_it_in_takes_payment_and_checks_it_out(page, worker):
    hotel = make_hotel(spaces=0)
    make_staff(hotel, username="clerk", password="a long password")

    def press(name, role="button"):
        page.locator("main").get_by_role(role, name=name).first.click()

    def shows(selector, text):
        expect(page.locator(selector).first).to_contain_text(text, timeout=PATIENCE)

    page.goto("/admin/")
    page.get_by_label("Username").fill("clerk")
    page.get_by_label("Password").fill("a long password")
    press("Log in")
    press("Take a first booking", "link")

    page.locator("#id_check_out").fill(str(hotel.today() + dt.timedelta(days=2)))
    shows("#quote", "¥20,000")
    press("Add dinner")
    shows("#quote", "¥32,000")
    page.get_by_label("4 left").last.uncheck()
    shows("#quote", "¥26,000")
    press("Add a car")
    shows("#quote", "Standard: none left")
    page.get_by_label("Name").fill("Renée Müller")
    assert_accessible(page)
    press("Book")
    shows("[role=alert]", "Car park full")
    page.locator("#parking").get_by_role("button", name="Remove").click()
    shows("#quote tfoot", "¥26,000")
    press("Book")
    shows("h1", "Renée Müller Confirmed")

    page.goto("/admin/")
    assert_accessible(page)
    press("Check in")
    shows("#in-house", "Renée Müller")
    page.get_by_label("Find a booking").fill("renee muller")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=*")
    page.get_by_role("row", name="Checked in").get_by_role("link").click()

    press("Check out")
    shows("main", "¥16,000 due")
    press("Check out")
    shows("h1", "Checked out")
    press("Record a payment", "link")
    press("Record a payment")
    shows("#money .balance", "¥0")
    page.set_viewport_size(PHONE)
    assert_accessible(page)
    assert_fits_the_screen(page)
    press("Issue a receipt", "link")
    press("Issue a receipt")
    shows(".sheet .sum", "¥16,000")
    assert sorted(Booking.objects.values_list("status", flat=True)) == ["checked_out", "rejected"]
    assert audit.findings() == []
