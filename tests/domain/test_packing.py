import random
from dataclasses import replace

import pytest

from reservations.domain.packing import Span, pack


def overlap(one, other):
    return one.start < other.end and other.start < one.end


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
    assert 100 < least <= moves <= 1.15 * least
    assert bool(refused) == bool(pins)
