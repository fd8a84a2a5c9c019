"""The search behind room packing: which stays to move so that one more fits.

A set of nights is an integer with one bit a night, and a stay is a run of bits. The only step is
to put a waiting stay in a unit and turn out whatever it overlaps, which then waits in turn.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

# How much a night still to be housed counts against a move: the first finds a plan soonest,
# the last finds the shortest.
WEIGHTS = (4.0, 0.5, 0.0)
# In a large hotel, units that look unpromising only make up the choice to this many.
BREADTH = 16


class Row(NamedTuple):
    """The calendar of one unit."""

    busy: int
    joints: int  # nights that continue the stay of the night before
    locked: int  # nights of stays that may not move
    settled: int  # first nights of stays that have not moved yet, so that moving them counts

    def reach(self, stay: int) -> int:
        """The nights of `stay`, widened to take in every stay here that it overlaps."""
        first = stay & -stay
        cuts = ~self.joints
        after = (self.joints + stay + first) & cuts
        return after - (1 << (cuts & (2 * first - 1)).bit_length() - 1)

    def put(self, stay: int, *, lock: bool) -> tuple["Row", list[int]]:
        """This row with `stay` in it, and the stays turned out."""
        busy, joints, locked, settled = self
        reach = self.reach(stay)
        out, nights = [], busy & reach
        while nights:
            first = nights & -nights
            out.append(((joints + 2 * first) & ~joints) - first)
            nights ^= out[-1]
        row = Row(
            busy & ~reach | stay,
            joints & ~reach | stay & (stay - 1),
            locked | stay if lock else locked,
            settled & ~reach,
        )
        return row, out


# Each step is a stay and the index of the row it goes in.
Steps = tuple[tuple[int, int], ...]


class Plan(NamedTuple):
    moves: int
    steps: Steps


def sweep(rows: Sequence[Row], stays: Sequence[int]) -> Plan | None:
    """House the earliest waiting stay in a unit free on its first night, until none waits.

    Only later arrivals are ever turned out, so this ends. While no night is over capacity such a
    unit exists, so only a locked stay that arrives later can make it fail.
    """
    rows = list(rows)
    waiting = sorted((stay & -stay, stay) for stay in stays)
    moves, steps = 0, []
    while waiting:
        first, stay = heappop(waiting)
        options = [
            ((row.joints & row.reach(stay)).bit_count(), index)
            for index, row in enumerate(rows)
            if not row.busy & first and not row.locked & stay
        ]
        if not options:
            return None
        _, index = min(options)
        moves += (rows[index].settled & stay).bit_count()
        rows[index], out = rows[index].put(stay, lock=False)
        steps.append((stay, index))
        for other in out:
            heappush(waiting, (other & -other, other))
    return Plan(moves, tuple(steps))


class Search:
    """Best-first search for short plans. All its calls share one allowance of work."""

    def __init__(self, allowance: int) -> None:
        self.allowance = allowance

    def shortest(self, rows: Sequence[Row], stay: int, share: int) -> Plan | None:
        """The best plan found on one `share`th of the allowance, or on all of it if need be."""
        best = sweep(rows, [stay])
        reserve = self.allowance - self.allowance // share
        for weight in WEIGHTS:
            plan = self._run(rows, stay, weight, best, reserve if best else 0)
            best = plan or best
            if best is None:
                break
        return best

    def _run(
        self, rows: Sequence[Row], stay: int, weight: float, best: Plan | None, reserve: int
    ) -> Plan | None:
        limit = best.moves if best else float("inf")
        heap: list[tuple[float, int, int, Sequence[Row], list[int], Steps, int]] = []
        waiting, moves, order = [stay], 0, 0
        steps: Steps = ()
        while waiting:
            *rest, stay = sorted(waiting, key=int.bit_count)
            unhoused = sum(other.bit_count() - 1 for other in rest)
            choices = _choices(rows, stay)
            self.allowance -= 8 + len(choices) + len(rows) // 8
            for index in choices:
                row = rows[index]
                reach = row.reach(stay)
                cost = moves + (row.settled & reach).bit_count()
                joints = row.joints & reach
                # Turning out a stay of the same dates gains nothing.
                if cost < limit and (joints != stay & (stay - 1) or not row.busy & stay):
                    order += 1
                    score = cost + weight * (unhoused + joints.bit_count())
                    heappush(heap, (score, cost, order, rows, [*rest, stay], steps, index))
            if not heap or self.allowance <= reserve:
                return None
            _, moves, _, rows, (*waiting, stay), steps, index = heappop(heap)
            rows = list(rows)
            # No plan needs to move a stay twice, and locking it makes the search finite.
            rows[index], out = rows[index].put(stay, lock=True)
            waiting += out
            steps += ((stay, index),)
        return Plan(moves, steps)


def _choices(rows: Sequence[Row], stay: int) -> list[int]:
    """Rows worth trying: those with a night of `stay` free, or a changeover at both its ends."""
    first = stay & -stay
    ends = first | (stay + first)
    likely: list[int] = []
    others: list[int] = []
    for index, (busy, joints, locked, _) in enumerate(rows):
        if not locked & stay:
            (others if joints & ends and busy & stay == stay else likely).append(index)
    return likely + others[: max(0, BREADTH - len(likely))]
