import datetime as dt
from dataclasses import replace

import pytest
from django.urls import reverse

from reservations.core.states import Channel
from reservations.core.stay import Dinner, Guest
from reservations.frontdesk import kitchen, room_moves
from reservations.frontdesk import services as frontdesk
from reservations.frontdesk.movements import Movement
from tests.admin.staff import signed_in
from tests.builders import GUEST, amend, book, caller, cancel, day, left, stay
from tests.holdings import block, check_in
from tests.inventory.scenes import guest_in, on_day, seen, unit


def shown(hotel, name, offset):
    client = signed_in(hotel, permissions=[f"view_{name}"])
    return client.get(reverse(f"admin:{name}"), {"date": day(offset)})


def portions_changed(hotel, offset):
    return [
        tuple(sum(meal[2] for meal in order.meals) for order in (change.before, change.after))
        for change in reversed(kitchen.late_changes(hotel, day(offset)))
    ]


def test_when_a_party_of_four_cancels_the_kitchen_cooks_for_the_other_two(hotel):
    book(hotel, stay(portions=2))
    four = book(hotel, stay(portions=4))
    with on_day(0):
        cancel(four)
        page = shown(hotel, "kitchen_list", 0)
        assert portions_changed(hotel, 0) == [(4, 0)]
    assert "2 covers this evening" in page.text and "Cancelled" in page.text
    assert [portions for _, portions, _ in page.context["week"]] == [[2, 0, 0, 0, 0, 0, 0]]
    assert left(hotel)[0][1] == 18


def test_the_kitchen_sees_sittings_children_and_allergies_but_no_contact_details_or_money(hotel):
    early, late = dt.time(18), dt.time(19, 30)
    hotel.menus.update(sittings=[early, late])
    guest = Guest(
        name="Ann", email="ann@example.com", phone="555-0100", allergies="<Crab>", notes="Gate code"
    )
    for room, sitting in (("R2", late), ("R1", early), ("R3", late)):
        wanted = stay(room=room)
        rooms = (replace(wanted.rooms[0], child_ages=(7,)),)
        dinners = (Dinner(code="set", date=day(0), portions=3, sitting=sitting),)
        book(hotel, replace(wanted, rooms=rooms, dinners=dinners), guest=guest)
    page = shown(hotel, "kitchen_list", 0)
    sittings = [
        (one.time, one.portions, [party.rooms for party in one.parties]) for one in page.context["sittings"]
    ]
    assert sittings == [(early, 3, [["R1"]]), (late, 6, [["R2"], ["R3"]])]
    assert "2 adults, 1 child (age 7)" in page.text and "&lt;Crab&gt;" in page.text
    assert not any(secret in page.text for secret in (guest.email, guest.phone, guest.notes, "¥"))


def test_late_changes_follow_an_order_that_moves_gains_an_allergy_or_leaves_early(hotel):
    moving = book(hotel, stay(0, 3, portions=2))
    leaving = book(hotel, replace(stay(0, 3), dinners=(Dinner(code="set", date=day(1), portions=1),)))
    with on_day(-1):
        amend(moving, stay(1, 3, portions=3))
    with on_day(0):
        assert portions_changed(hotel, 0) == [(2, 0)]
        amend(moving, stay(1, 3, portions=3), guest=replace(GUEST, allergies="Egg"))
        amend(moving, stay(1, 2, portions=3), guest=replace(GUEST, allergies="Egg"))
        assert portions_changed(hotel, 1) == [(0, 3), (3, 3)]
        frontdesk.record_movement(leaving, Movement.CHECK_IN, caller(Channel.DESK))
    with on_day(1):
        frontdesk.record_movement(leaving, Movement.CHECK_OUT, caller(Channel.DESK))
        assert portions_changed(hotel, 1) == [(3, 3), (1, 0)]


def test_the_parking_list_has_each_space_with_its_plate_and_room(hotel):
    for first, leaving, plate in ((0, 1, "OLD 1"), (1, 3, "品川 300 12-34")):
        wanted = stay(first, leaving, cars=1, room="R2")
        book(hotel, replace(wanted, parking=(replace(wanted.parking[0], plate=plate),)))
    page = shown(hotel, "parking_list", 1)
    (taken, rooms), (vacant, _) = page.context["tonight"]
    assert (taken.unit.name, rooms, vacant.tonight) == ("P1", ["R2"], None)
    assert (
        page.text.index("品川 300 12-34") < page.text.index("Leaving their space") < page.text.index("OLD 1")
    )


def test_housekeeping_tells_turn_overs_from_stay_overs_arrivals_and_moves(hotel, admin_user):
    mover = check_in(guest_in(hotel, "R1", 0, 3))
    guest_in(hotel, "R2", 0, 1), guest_in(hotel, "R2", 1, 3)
    block(hotel, "S1", 1)
    with on_day(1):
        room_moves.move(seen(mover), unit(hotel, "R3"), admin_user)

    def rooms(offset):
        context = shown(hotel, "housekeeping_list", offset).context
        parts = ("turn_over", "arrivals", "stay_overs", "moves", "out_of_order")
        return {part: [room.unit.name for room in context[part]] for part in parts if context[part]}

    assert rooms(1) == {
        "turn_over": ["R2", "R1"],
        "arrivals": ["R3"],
        "moves": ["R1"],
        "out_of_order": ["S1"],
    }
    assert rooms(2) == {"stay_overs": ["R2", "R3"]}
    assert "R1 → R3" in shown(hotel, "housekeeping_list", 1).text


@pytest.mark.parametrize("allowed", ["kitchen_list", "parking_list", "housekeeping_list"])
def test_each_list_has_a_permission_of_its_own(hotel, allowed):
    client = signed_in(hotel, permissions=[f"view_{allowed}"])
    names = ("kitchen_list", "parking_list", "housekeeping_list", "room_chart")
    assert [name for name in names if client.get(reverse(f"admin:{name}")).status_code != 403] == [allowed]
