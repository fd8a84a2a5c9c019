import datetime as dt

from playwright.sync_api import expect

from reservations.models import Rate
from tests.admin.staff import signed_in
from tests.browser.checks import PHONE, assert_accessible, assert_fits_the_screen
from tests.builders import day, make_hotel

MONTH = day(31).replace(day=1)


def open_calendar(page, live_server):
    session = signed_in(make_hotel()).cookies["sessionid"]
    page.context.add_cookies([{"name": session.key, "value": session.value, "url": live_server.url}])
    page.goto(f"/admin/calendar/?month={MONTH:%Y-%m}")
    return page.locator("[data-form=rooms] a")


def save_price(page, price):
    page.get_by_label("Price (JPY)").fill(price)
    page.get_by_role("button", name="Save prices and restrictions").click()
    expect(page.get_by_text("Saved")).to_be_visible()
    return sorted(Rate.objects.values_list("first_night", "price"))


def test_dragging_across_the_grid_picks_the_nights(page, live_server):
    cells = open_calendar(page, live_server)
    cells.nth(4).drag_to(cells.nth(2))
    expect(page.locator(".picked")).to_have_count(3)
    assert save_price(page, "15000") == [(MONTH + dt.timedelta(days=n), 15000) for n in (2, 3, 4)]
    expect(cells.nth(3)).to_contain_text("15,000")
    assert_accessible(page)


def test_the_whole_month_fits_a_laptop_and_a_pick_may_span_its_halves(page, live_server):
    page.set_viewport_size({"width": 1280, "height": 800})
    cells = open_calendar(page, live_server)
    assert page.locator(".scroll").evaluate("grid => grid.scrollWidth <= grid.clientWidth")
    cells.nth(12).drag_to(cells.nth(17))
    assert save_price(page, "15000") == [(MONTH + dt.timedelta(days=n), 15000) for n in range(12, 18)]


def test_without_javascript_on_a_phone_a_cell_fills_the_form_in(open_page, live_server):
    page = open_page(PHONE, java_script_enabled=False)
    open_calendar(page, live_server).first.click()
    assert save_price(page, "9000") == [(MONTH, 9000)]
    assert_fits_the_screen(page)
