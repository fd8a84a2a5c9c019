"""The search behind room packing: which stays to move so that one more fits.

A set of nights is an integer with one bit a night, and a stay is a run of bits. The only step is
to put a waiting stay in a unit and turn out whatever it overlaps, which then waits in turn.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

# The work one packing may do, roughly in units looked at. They are separate so that saving a move
# for one stay never costs another its room.
FINDING_BUDGET = 32_000
SHORTENING_BUDGET = 14_000
# How much a night still to be housed counts against a move: the first finds an answer soonest,
# the last finds the shortest.
WEIGHTS = (2.0, 0.7, 0.0)
# In a large hotel, units that look unpromising only make up the choice to this many.
BREADTH = 16


class UnitCalendar(NamedTuple):
    """The stays in one room or space, as sets of nights."""

    busy: int
    joints: int  # nights that continue the stay of the night before
    locked: int  # nights of stays that may not move
    settled: int  # first nights of stays that have not moved yet, so that moving them counts

    def reach(self, stay: int) -> int:
        """Return the nights of `stay`, widened to take in every stay here that it overlaps."""
        first = stay & -stay
        cuts = ~self.joints
        after = (self.joints + stay + first) & cuts
        return after - (1 << (cuts & (2 * first - 1)).bit_length() - 1)

    def put(self, stay: int, *, lock: bool) -> tuple["UnitCalendar", list[int]]:
        """Return this calendar with `stay` in it, and the stays that it turns out."""
        busy, joints, locked, settled = self
        reach = self.reach(stay)
        out, nights = [], busy & reach
        while nights:
            first = nights & -nights
            out.append(((joints + 2 * first) & ~joints) - first)
            nights ^= out[-1]
        row = UnitCalendar(
            busy & ~reach | stay,
            joints & ~reach | stay & (stay - 1),
            locked | stay if lock else locked,
            settled & ~reach,
        )
        return row, out


# Each step is a stay and the index of the row it goes in.
Steps = tuple[tuple[int, int], ...]


class Rearrangement(NamedTuple):
    """The steps that fit a stay in, and how many other stays they move."""

    moves: int
    steps: Steps


class MoveSearch:
    """A search for rearrangements with few moves. All its calls share the two budgets of work."""

    def __init__(self) -> None:
        self.finding = FINDING_BUDGET
        self.shortening = SHORTENING_BUDGET

    def shortest(self, rows: Sequence[UnitCalendar], stay: int, calls_left: int) -> Rearrangement | None:
        """Return the rearrangement with the fewest moves that was found to fit `stay` in, if any."""
        best, weights = _sweep(rows, stay, _first_night, inf), list(WEIGHTS)
        # Sweeping towards the past is worth its time when the other way is blocked, or to save moves
        # for the last stay of all; for each of a large group it would double the worst case.
        if best is None or calls_left == 1:
            best = _sweep(rows, stay, _last_night, best.moves if best else inf) or best
        if best is None:
            best, work = _best_first(rows, stay, weights.pop(0), inf, self.finding)
            self.finding -= work
        if best is None:
            return None
        share = self.shortening // calls_left
        for weight in weights:
            rearrangement, work = _best_first(rows, stay, weight, best.moves, share)
            best = rearrangement or best
            share -= work
            self.shortening -= work
        return best


def _first_night(stay: int) -> tuple[int, int]:
    """Return the stay's turn in a sweep towards the future, and the night that the sweep meets first."""
    return stay & -stay, stay & -stay


def _last_night(stay: int) -> tuple[int, int]:
    """Return the stay's turn in a sweep towards the past, and the night that the sweep meets first."""
    return -stay.bit_length(), 1 << stay.bit_length() - 1


def _sweep(
    rows: Sequence[UnitCalendar], stay: int, edge: Callable[[int], tuple[int, int]], to_beat: float
) -> Rearrangement | None:
    """Put the earliest waiting stay in a unit free on its first night, until none waits (or the mirror).

    Only later arrivals are ever turned out, so this ends. While no night is over capacity such a unit exists,
    so only a locked stay that arrives later can block it.
    """
    rows = list(rows)
    waiting = [(edge(stay), stay)]
    moves, steps = 0, []
    while waiting:
        (_, night), stay = heappop(waiting)
        options = [
            ((row.joints & row.reach(stay)).bit_count(), index)
            for index, row in enumerate(rows)
            if not row.busy & night and not row.locked & stay
        ]
        if not options or moves >= to_beat:
            return None
        _, index = min(options)
        moves += (rows[index].settled & rows[index].reach(stay)).bit_count()
        rows[index], out = rows[index].put(stay, lock=False)
        steps.append((stay, index))
        for other in out:
            heappush(waiting, (edge(other), other))
    return Rearrangement(moves, tuple(steps))


def _best_first(
    rows: Sequence[UnitCalendar], stay: int, weight: float, to_beat: float, budget: int
) -> tuple[Rearrangement | None, int]:
    """Search within `budget` for fewer moves than `to_beat`. Return the result or None, and the work done."""
    heap: list[tuple[float, int, int, Sequence[UnitCalendar], list[int], int, Steps]] = []
    tries: Counter[int] = Counter()
    visits: Counter[frozenset[int]] = Counter()
    order = count()
    waiting, moves, work = [stay], 0, 0
    steps: Steps = ()
    while waiting:
        if work >= budget:
            return None, work
        # The stay that keeps coming back is the hard one: settle it first, so dead ends show early.
        *rest, stay = sorted(waiting, key=lambda other: (tries[other], other.bit_count()))
        tries[stay] += 1
        # Counting visits steers the search away from many routes to the same trouble.
        visits[trouble := frozenset(waiting)] += 1
        unhoused = visits[trouble] + sum(other.bit_count() - 1 for other in rest)
        choices = _choices(rows, stay)
        work += 8 + len(waiting) + len(choices) + len(rows) // 8
        for index in choices:
            row = rows[index]
            reach = row.reach(stay)
            cost = moves + (row.settled & reach).bit_count()
            joints = row.joints & reach
            same_dates = row.busy & stay and joints == stay & (stay - 1)
            if cost < to_beat and not same_dates:
                score = cost + weight * (unhoused + joints.bit_count())
                heappush(heap, (score, cost, next(order), rows, [*rest, stay], index, steps))
        if not heap:
            return None, work
        _, moves, _, rows, (*waiting, stay), index, steps = heappop(heap)
        rows = list(rows)
        # No rearrangement needs to move a stay twice, and locking it makes the search finite.
        rows[index], out = rows[index].put(stay, lock=True)
        waiting += out
        steps += ((stay, index),)
    return Rearrangement(moves, steps), work


def _choices(rows: Sequence[UnitCalendar], stay: int) -> list[int]:
    """Return the rows worth trying: first those with a night of `stay` free, or a changeover at both ends."""
    first = stay & -stay
    ends = first | (stay + first)
    likely: list[int] = []
    others: list[int] = []
    for index, (busy, joints, locked, _) in enumerate(rows):
        if not locked & stay:
            (others if joints & ends and busy & stay == stay else likely).append(index)
    return likely + others[: max(0, BREADTH - len(likely))]
