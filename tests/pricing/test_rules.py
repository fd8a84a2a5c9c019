import datetime as dt
from dataclasses import replace

import pytest

from reservations.core.errors import Invalid
from reservations.inventory.slots import assign_slots
from reservations.pricing import restrictions
from reservations.pricing.validation import validated
from tests.pricing.catalogues import catalogue, march, rule, stay

NOON = dt.datetime.combine(march(1), dt.time(12))
FULL = stay(portions=2, cars=1)


def with_line(part, **changes):
    return replace(FULL, **{part: (replace(getattr(FULL, part)[0], **changes),)})


def fields(problems):
    return [problem.field for problem in problems]


def broken_rules(wanted, sold=None, rules=(), now=NOON, **settings):
    sold = sold and assign_slots(sold)
    offers = catalogue(twin={"rules": rules}, **settings)
    return fields(restrictions.rule_problems(assign_slots(wanted, sold, 9), sold, offers, now))


@pytest.mark.parametrize(
    ("field", "wanted"),
    [
        ("check_out", stay(10, 10)),
        ("check_out", stay(10, 9)),
        ("check_out", stay(10, 10 + 366)),
        ("check_in", replace(FULL, check_in=dt.date.min)),
        ("rooms", stay(rooms=0)),
        ("rooms", stay(rooms=51)),
        ("parking", stay(cars=10**12)),
        ("dinners", stay(portions=501)),
        ("rooms.0.adults", stay(adults=0, children=(9,))),
        ("rooms.0.adults", stay(adults=3, children=(1, 2))),
        ("rooms.0.child_ages", stay(children=(18,))),
        ("rooms.0.room_type", with_line("rooms", code="igloo")),
        ("rooms.0.check_in", with_line("rooms", check_in=march(9))),
        ("rooms.0.check_out", with_line("rooms", check_out=march(13))),
        ("rooms.0.check_out", with_line("rooms", check_out=march(10))),
        ("dinners.0.menu", with_line("dinners", code="\x00")),
        ("dinners.0.date", with_line("dinners", date=march(12))),
        ("dinners.0.portions", stay(portions=-1)),
        ("dinners.0.sitting", with_line("dinners", sitting=dt.time(3))),
        ("parking.0.space_type", with_line("parking", code="roof")),
        ("parking.0.cars", stay(cars=-1)),
        ("parking.0.plate", with_line("parking", plate="AB\n12")),
    ],
)
def test_a_senseless_stay_is_refused_by_field(field, wanted):
    with pytest.raises(Invalid) as refusal:
        validated(wanted, catalogue())
    assert fields(refusal.value.problems) == [field]


def test_a_stay_at_every_limit_is_valid():
    largest = stay(10, 10 + 365, rooms=50, cars=50, portions=500)
    assert validated(largest, catalogue()) == largest


def test_codes_and_plates_are_read_whatever_their_case_width_or_spacing():
    typed = with_line("parking", code=" ＳＴＡＮＤＡＲＤ ", plate="品川　３００ ab")
    (car,) = validated(typed, catalogue()).parking
    assert (car.code, car.plate) == ("standard", "品川 300 AB")


def test_stop_sell_closes_a_night_but_not_the_morning_of_leaving():
    assert broken_rules(stay(10, 12), rules=[rule(11, 11, stop_sell=True)]) == ["rooms.0.room_type"]
    assert broken_rules(stay(10, 12), rules=[rule(12, 12, stop_sell=True)]) == []


def test_a_higher_rule_can_open_a_night_again():
    assert broken_rules(stay(), rules=[rule(10, 11, stop_sell=False), rule(1, 31, stop_sell=True)]) == []


def test_closed_to_arrival_lets_a_stay_run_through():
    rules = [rule(11, 11, closed_to_arrival=True)]
    assert broken_rules(stay(11, 13), rules=rules) == ["rooms.0.check_in"]
    assert broken_rules(stay(10, 13), rules=rules) == []


def test_a_minimum_stay_binds_every_stay_that_touches_its_night():
    rules = [rule(11, 11, min_nights=3)]
    assert broken_rules(stay(10, 12), rules=rules) == ["rooms.0.check_out"]
    assert broken_rules(stay(10, 13), rules=rules) == []


def test_an_amendment_is_judged_only_on_what_it_changes():
    rules = [rule(10, 11, stop_sell=True, closed_to_arrival=True, min_nights=3)]
    assert broken_rules(stay(10, 12, cars=1), sold=stay(10, 12), rules=rules) == []
    assert broken_rules(stay(10, 13), sold=stay(10, 12), rules=rules) == []
    assert broken_rules(stay(10, 12, rooms=2), sold=stay(10, 12), rules=rules) == ["rooms.1.room_type"]


def test_dinner_closes_at_the_cut_off_but_what_was_ordered_stays():
    cutoff = {"dinner_cutoff": dt.time(17), "dinner_cutoff_days": 1}
    before, after = (dt.datetime.combine(march(9), time) for time in (dt.time(16, 59), dt.time(17)))
    assert broken_rules(FULL, now=before, **cutoff) == []
    assert broken_rules(FULL, now=after, **cutoff) == ["dinners"]
    assert broken_rules(stay(10, 13, portions=2), sold=FULL, now=after, **cutoff) == []


def test_past_nights_can_be_neither_bought_nor_given_back():
    today = march(11)
    assert fields(restrictions.calendar_problems(stay(10, 12), None, today)) == ["check_in"]
    assert fields(restrictions.calendar_problems(stay(11, 12), stay(10, 12), today)) == ["check_in"]
    assert fields(restrictions.calendar_problems(stay(10, 14), stay(10, 12), today)) == []


def test_sales_run_three_years_ahead():
    assert fields(restrictions.calendar_problems(stay(1 + 1096, 1 + 1098), None, march(1))) == []
    assert fields(restrictions.calendar_problems(stay(1 + 1097, 1 + 1098), None, march(1))) == ["check_in"]


@pytest.mark.parametrize(
    ("field", "large"),
    [
        ("check_out", stay(10, 25)),
        ("rooms", stay(rooms=4)),
        ("parking", stay(cars=3)),
        ("dinners", stay(portions=5)),
    ],
)
def test_online_caps_stop_a_large_booking_but_not_one_that_staff_already_sold(field, large):
    large = assign_slots(large)
    assert fields(restrictions.cap_problems(large, None, catalogue())) == [field]
    assert fields(restrictions.cap_problems(large, large, catalogue())) == []
