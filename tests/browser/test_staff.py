import base64

from django_otp.oath import totp
from playwright.sync_api import expect

from reservations.staff.roles import Role
from tests.admin.staff import in_role
from tests.browser.checks import PHONE, assert_accessible, assert_fits_the_screen
from tests.builders import book, day, make_hotel, stay

PASSWORD = "a long password"


def test_an_owner_reads_the_reports_and_adds_a_cook_who_turns_on_two_step(open_page, transactional_db):
    hotel, page = make_hotel(), open_page(PHONE)
    in_role(Role.OWNER, hotel, username="owner", password=PASSWORD)
    book(hotel, stay(portions=2, cars=1))

    def press(name):
        assert_accessible(page)
        assert_fits_the_screen(page)
        page.locator("main").get_by_role("button", name=name).click()

    def sign_in(username, code=""):
        page.context.clear_cookies()
        page.goto("/admin/")
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_label("Code").fill(code)
        with page.expect_navigation():
            page.get_by_role("button", name="Log in").click()

    sign_in("owner")
    page.goto(f"/admin/reports/?first={day(0)}&last={day(6)}")
    expect(page.get_by_role("img", name="Revenue, as a chart").locator("rect")).to_have_count(5)
    press("Show")

    page.goto("/admin/staff/add/")
    page.get_by_label("Username").fill("cook")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Kitchen").check()
    press("Save")
    expect(page.locator("table")).to_contain_text("cook")

    sign_in("cook")
    page.goto("/admin/two-step/")
    key = base64.b32decode(page.locator("code").inner_text())
    page.get_by_label("Code from the app").fill(f"{totp(key):06}")
    page.get_by_label("Your password").fill(PASSWORD)
    press("Turn two-step sign-in on")
    sign_in("cook", page.locator(".codes code").first.inner_text())
    expect(page.locator("h1")).to_contain_text("Kitchen")
