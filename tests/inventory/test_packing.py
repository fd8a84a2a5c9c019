import random
from dataclasses import replace

import pytest

from reservations.inventory.room_assignment import move_search
from reservations.inventory.room_assignment.packing import Span, pack
from tests.inventory.generated_hotels import brick_hotel, scattered_hotel, walled_hotel


def checked_moves(units, placed, wanted, result):
    """How many placed spans the result moves, having checked that it breaks no rule."""
    moved = [span for span in placed if span.key in result]
    assert set(result) == {span.key for span in [*moved, *wanted]}
    assert all(result[span.key] != span.unit for span in moved)
    taken = set()
    for span in [*placed, *wanted]:
        unit = result.get(span.key, span.unit)
        assert unit in units
        assert not span.fixed or unit == span.unit
        nights = {(unit, night) for night in range(span.start, span.end)}
        assert not nights & taken
        taken |= nights
    return len(moved)


def fewest_moves(units, placed, wanted):
    """Try every unit for every span in order of arrival; None if nothing fits."""
    costs = {(0,) * len(units): 0}  # by the day from which each unit is free
    for span in sorted([*placed, *wanted], key=lambda span: span.start):
        following = {}
        for free_from, cost in costs.items():
            for index, unit in enumerate(units):
                if free_from[index] <= span.start and (unit == span.unit or not span.fixed):
                    state = tuple(
                        span.end if i == index else max(day, span.start) for i, day in enumerate(free_from)
                    )
                    total = cost + (unit != span.unit and span not in wanted)
                    following[state] = min(total, following.get(state, total))
        costs = following
    return min(costs.values(), default=None)


def tight_case(rng, *, rooms, nights, asked, pins=0.0):
    """A nearly full hotel whose wanted spans fit by count, with the other stays dealt out afresh."""
    units = rng.sample(range(1000), rooms)
    stays = []
    for _ in units:
        day = rng.randint(0, 1)
        while day < nights:
            end = day + rng.randint(1, 5)
            stays.append(Span(len(stays), day, end, None))
            day = end + (rng.random() < 0.15)
    rng.shuffle(stays)
    wanted = [replace(span, unit=rng.choice([None, rng.choice(units)])) for span in stays[:asked]]
    placed, free_from = [], dict.fromkeys(units, 0)
    for span in sorted(stays[asked:], key=lambda span: span.start):
        unit = rng.choice([unit for unit in units if free_from[unit] <= span.start])
        free_from[unit] = span.end
        placed.append(replace(span, unit=unit, fixed=rng.random() < pins))
    return units, placed, [replace(s, fixed=s.unit is not None and rng.random() < pins) for s in wanted]


@pytest.mark.parametrize("pins", [0, 0.1, 0.3])
def test_small_hotels_agree_with_brute_force(pins):
    rng = random.Random(1)
    moves = least = refused = 0
    for _ in range(400):
        case = tight_case(rng, rooms=rng.randint(2, 4), nights=14, asked=rng.randint(1, 3), pins=pins)
        result, best = pack(*case), fewest_moves(*case)
        assert (result is None) == (best is None), case
        if result is None:
            refused += 1
            continue
        made = checked_moves(*case, result)
        if len(case[2]) == 1 and not case[2][0].fixed:
            assert made == best, case
        moves, least = moves + made, least + best
    assert 100 < least <= moves <= 1.05 * least
    assert bool(refused) == bool(pins)


def test_with_only_guests_in_house_fixed_capacity_alone_decides_and_no_search_is_needed(monkeypatch):
    monkeypatch.setattr(move_search, "FINDING_BUDGET", 0)
    monkeypatch.setattr(move_search, "SHORTENING_BUDGET", 0)
    rng = random.Random(2)
    refused = 0
    for _ in range(300):
        units, placed, wanted = tight_case(rng, rooms=rng.randint(4, 12), nights=30, asked=rng.randint(1, 8))
        placed = [replace(span, fixed=span.start == 0) for span in placed]
        empty = [unit for unit in units if not any(span.fixed and span.unit == unit for span in placed)]
        wanted += [Span("walk-in", 0, rng.randint(1, 4), unit, fixed=True) for unit in empty[:1]]
        spans = [*placed, *wanted]
        fits = all(sum(s.start <= night < s.end for s in spans) <= len(units) for night in range(35))
        result = pack(units, placed, wanted)
        assert (result is not None) == fits
        if result is None:
            refused += 1
        else:
            checked_moves(units, placed, wanted, result)
    assert 50 < refused < 250


@pytest.mark.parametrize(("asked", "length"), [(1, 14), (10, 4), (50, 3)])
def test_a_large_full_hotel_with_pins_finds_room(asked, length):
    rng = random.Random(3)
    for _ in range(3):
        case = scattered_hotel(rng, 200, 40, pins=0.05, asked=asked, length=length)
        result = pack(*case)
        assert 0 < checked_moves(*case, result) <= 2 * asked * length
        assert pack(*case) == result


@pytest.mark.parametrize("pinned", [range(10), range(190, 200)])
def test_pins_at_one_end_of_a_long_run_send_the_swap_the_other_way(pinned):
    units, placed, wanted = brick_hotel(40, 200)
    placed = [replace(span, fixed=span.start in pinned) for span in placed]
    assert checked_moves(units, placed, wanted, pack(units, placed, wanted)) <= 101


def test_a_hopeless_search_gives_up():
    assert pack(*walled_hotel(random.Random(4), 200, 80)) is None


def test_a_free_unit_of_its_own_comes_first_then_the_tightest_gap_then_the_order_given():
    placed = [Span("a", 0, 3, 1), Span("b", 9, 12, 1), Span("c", 0, 4, 2), Span("d", 7, 9, 2)]
    assert pack([4, 3, 1, 2], placed, [Span("new", 4, 6, 3)]) == {"new": 3}
    assert pack([4, 3, 1, 2], placed, [Span("new", 4, 6, None)]) == {"new": 2}
    assert pack([4, 3, 1, 2], placed, [Span("new", 3, 6, 2)]) == {"new": 1}
    assert pack([4, 3, 1, 2], placed, [Span("new", 1, 6, None)]) == {"new": 4}


def test_one_wanted_span_does_not_take_the_unit_another_already_has():
    assert pack([1, 2], [], [Span("new", 0, 9, None), Span("old", 2, 4, 1)]) == {"new": 2, "old": 1}


def test_a_block_of_years_moves_the_stays_in_its_way_but_never_a_fixed_one():
    block = Span("block", 5, 3_000_000, 1, fixed=True)
    assert pack([1, 2], [Span("a", 4, 6, 1)], [block]) == {"block": 1, "a": 2}
    assert pack([1, 2], [Span("a", 4, 6, 1, fixed=True)], [block]) is None


def test_a_unit_of_another_type_is_ignored_as_a_wish_and_refused_as_a_demand():
    assert pack([1], [], [Span("new", 0, 1, 9)]) == {"new": 1}
    assert pack([1], [], [Span("new", 0, 1, 9, fixed=True)]) is None


def test_nothing_fits_in_no_units_and_wanting_nothing_moves_nobody():
    assert pack([], [], [Span("new", 0, 1, None)]) is None
    assert pack([], [], []) == pack([1], [Span("a", 0, 1, 1)], []) == {}


def test_a_placed_span_with_no_nights_takes_no_room():
    placed = [Span("a", 0, 2, 1), Span("left at once", 0, 0, 1, fixed=True)]
    assert pack([1, 2], placed, [Span("new", 0, 1, 1)]) == {"new": 2}


def test_a_wanted_span_needs_a_night():
    with pytest.raises(ValueError, match="at least one night"):
        pack([1], [], [Span("new", 3, 3, None)])
