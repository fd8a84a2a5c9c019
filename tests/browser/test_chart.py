import pytest
from playwright.sync_api import expect

from tests.admin.staff import signed_in
from tests.browser.checks import assert_accessible
from tests.builders import day, make_hotel
from tests.holdings import seats
from tests.inventory.scenes import guest_in


@pytest.fixture
def hotel(transactional_db):
    return make_hotel(rooms=24)


def open_chart(page, live_server, hotel):
    session = signed_in(hotel).cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(f"/admin/chart/?date={day(0)}")


def row(page, name):
    return page.locator("tr[data-unit]", has=page.get_by_role("rowheader", name=name, exact=True))


def test_a_clerk_drags_to_move_and_to_swap_and_clicks_a_night_to_book_it(page, live_server, hotel):
    ann, bob = guest_in(hotel, "R1", name="Ann"), guest_in(hotel, "R2", name="Bob")
    open_chart(page, live_server, hotel)
    assert_accessible(page)
    row(page, "R1").locator(".bar").drag_to(row(page, "R3").locator(".gap"))
    expect(row(page, "R3").locator(".bar.pinned")).to_have_text("Ann")

    row(page, "R3").locator(".bar").drag_to(row(page, "R2").locator(".bar"))
    expect(page.get_by_role("alert")).to_contain_text("Bob")
    assert_accessible(page)
    page.get_by_role("button", name="Swap them").click()
    expect(row(page, "R3").locator(".bar")).to_have_text("Bob")
    assert (seats(ann)[0][0], seats(bob)[0][0]) == ("R2", "R3")

    gap = row(page, "R1").locator(".gap")
    gap.click(position={"x": gap.bounding_box()["width"] * 4.5 / 14, "y": 10})
    page.wait_for_url(f"**/add/?check_in={day(4)}&check_out={day(5)}&room_type=twin&room=R1")
    expect(page.locator("[name=check_in]")).to_have_value(str(day(4)))


def test_a_clerk_moves_and_unpins_by_keyboard_and_keeps_their_place(page, live_server, hotel):
    ann = guest_in(hotel, "R21", name="Ann")
    open_chart(page, live_server, hotel)
    row(page, "R20").locator(".gap").focus()
    for key in ("ArrowDown", "Space", "ArrowUp", "Escape", "Space", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("Put Ann in R23?")
    page.keyboard.press("Enter")
    moved = row(page, "R23").locator(".bar.pinned")
    expect(moved).to_be_focused()
    expect(moved).to_be_in_viewport()
    expect(page.locator(".chart thead")).to_be_in_viewport()
    page.keyboard.press("p")
    expect(row(page, "R23").locator(".bar:not(.pinned)")).to_be_focused()
    assert set(ann.room_holds.values_list("unit__name", "pinned")) == {("R23", False)}
