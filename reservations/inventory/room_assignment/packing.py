"""Room packing: fit new stays into interchangeable rooms or spaces, moving few others."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from reservations.inventory.room_assignment.move_search import MoveSearch, Rearrangement, UnitCalendar


@dataclass(frozen=True)
class Span:
    """One stay's unbroken nights in a room or space, either placed already or wanted."""

    key: Hashable  # who stays; unique among all spans of one call
    start: int  # first night, as a date ordinal
    end: int  # the day of leaving, excluded
    unit: int | None  # placed: where it is now; wanted: where it would like to be, if anywhere
    fixed: bool = False  # placed: may not move; wanted: must go in `unit`


def pack(units: Sequence[int], placed: Sequence[Span], wanted: Sequence[Span]) -> dict[Hashable, int] | None:
    """Return the unit of each wanted span and of each placed span that must move, or None if they do not fit.

    `units` are in order of preference, and `placed` spans lie in them without overlapping. The answer is
    exact unless a fixed span starts after a movable one; then the search is bounded.
    """
    if any(span.end <= span.start for span in wanted):
        raise ValueError("A wanted span needs at least one night.")
    chart = _Chart(units, placed, wanted)
    if not chart.has_capacity(wanted):
        return None

    waiting = []
    for span in sorted(wanted, key=lambda span: not span.fixed):
        own, stay = chart.index.get(span.unit), chart.nights(span)
        if span.fixed:
            if own is None or chart.rows[own].locked & stay:
                return None
            waiting += chart.put(span, own)
        elif own is not None and not chart.rows[own].busy & stay:
            chart.put(span, own)
        else:
            waiting.append(span)

    search = MoveSearch()
    waiting.sort(key=lambda span: (span.start - span.end, span.start))
    for done, span in enumerate(waiting):
        if (free := chart.tightest_gap(span)) is not None:
            chart.put(span, free)
        elif rearrangement := search.shortest(chart.rows, chart.nights(span), calls_left=len(waiting) - done):
            chart.apply(rearrangement, span)
        else:
            return None

    asked = {span.key for span in wanted}
    return {
        span.key: units[index]
        for span, index in chart.assigned.items()
        if span.key in asked or units[index] != span.unit
    }


class _Chart:
    """The spans in each unit, kept in step with the rows of bits that the search reads."""

    def __init__(self, units: Sequence[int], placed: Sequence[Span], wanted: Sequence[Span]) -> None:
        spans = [*placed, *wanted]
        # Only days on which someone comes or goes get a bit, so a block of years costs nothing.
        self.days = sorted({span.start for span in spans} | {span.end for span in spans})
        self.bit = {day: 1 << position for position, day in enumerate(self.days)}
        self.index: dict[int | None, int] = {unit: index for index, unit in enumerate(units)}
        self.arrivals: list[dict[int, Span]] = [{} for _ in units]
        for span in placed:
            if span.start < span.end:
                self.arrivals[self.index[span.unit]][span.start] = span
        self.rows = [self._row(arrivals) for arrivals in self.arrivals]
        self.assigned: dict[Span, int] = {}

    def _row(self, arrivals: dict[int, Span]) -> UnitCalendar:
        bit = self.bit
        starts = sum([bit[day] for day in arrivals])
        busy = sum([bit[span.end] for span in arrivals.values()]) - starts
        locked = sum([self.nights(span) for span in arrivals.values() if span.fixed])
        return UnitCalendar(busy, busy ^ starts, locked, starts)

    def nights(self, span: Span) -> int:
        return self.bit[span.end] - self.bit[span.start]

    def has_capacity(self, wanted: Sequence[Span]) -> bool:
        """Return whether the spans would fit if they could change unit every night."""
        vacancies = [~row.busy for row in self.rows]
        for span in wanted:
            nights = self.nights(span)
            for index, vacant in enumerate(vacancies):
                if taken := vacant & nights:
                    vacancies[index] ^= taken
                    nights ^= taken
            if nights:
                return False
        return True

    def tightest_gap(self, span: Span) -> int | None:
        """Return the free row that leaves the fewest empty nights around the span, if any is free."""
        stay, first, leaving = self.nights(span), self.bit[span.start], self.bit[span.end]
        endless = self.days[-1] - self.days[0]

        def slack(index: int) -> int:
            busy = self.rows[index].busy
            earlier, later = busy & (first - 1), busy & -leaving
            before = span.start - self.days[earlier.bit_length()] if earlier else endless
            after = self.days[(later & -later).bit_length() - 1] - span.end if later else endless
            return before + after

        free = [index for index, row in enumerate(self.rows) if not row.busy & stay]
        return min(free, key=slack, default=None)

    def put(self, span: Span, index: int) -> list[Span]:
        """Put the span in a row, and return the spans turned out."""
        self.rows[index], stays = self.rows[index].put(self.nights(span), lock=span.fixed)
        arrivals = self.arrivals[index]
        out = [arrivals.pop(self.days[(stay & -stay).bit_length() - 1]) for stay in stays]
        arrivals[span.start] = span
        self.assigned[span] = index
        return out

    def apply(self, rearrangement: Rearrangement, span: Span) -> None:
        waiting = defaultdict(list, {self.nights(span): [span]})
        for stay, index in rearrangement.steps:
            for other in self.put(waiting[stay].pop(), index):
                waiting[self.nights(other)].append(other)
