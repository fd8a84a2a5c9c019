"""The layout of stacked bar charts. Positions are percentages, so text keeps its size at any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from reservations.admin.reports.sections import ColumnFormat, ReportColumn
from reservations.core import formats
from reservations.core.money import ZERO
from reservations.reports.figures import Figures

# As many as reports.css has.
COLOURS = 5
MOST_DATES = 4
_BAR_SHARE, _WIDEST_BAR = 0.76, 9


@dataclass(frozen=True)
class ChartBar:
    x: str
    y: str
    width: str
    height: str
    colour: int
    title: str


@dataclass(frozen=True)
class Chart:
    bars: list[ChartBar]
    # Positions and their labels.
    levels: list[tuple[str, str]]
    dates: list[tuple[str, str]]


def chart(series: Sequence[ReportColumn], rows: Sequence[Figures], dates: Sequence[str]) -> Chart | None:
    """Lay out a stacked bar for each row, or return None if every value is zero.

    Values below zero, as on a day of refunds, hang from the axis.
    """
    stacks = [[column.value(row) or ZERO for column in series] for row in rows]
    if not any(map(any, stacks)):
        return None
    highest = max(sum((value for value in stack if value > 0), ZERO) for stack in stacks)
    lowest = min(sum((value for value in stack if value < 0), ZERO) for stack in stacks)
    is_percent = series[0].format == ColumnFormat.PERCENT
    step = Decimal(25) if is_percent else _round_step(highest - lowest)
    top, bottom = max(math.ceil(highest / step), 4 * is_percent), math.floor(lowest / step)

    def depth(value: Decimal) -> Decimal:
        return 100 * (top - value / step) / (top - bottom)

    slot, bars = 100 / len(rows), []
    width = min(slot * _BAR_SHARE, _WIDEST_BAR)
    for place, (row, stack) in enumerate(zip(rows, stacks, strict=True)):
        reached = {True: ZERO, False: ZERO}
        for number, (column, value) in enumerate(zip(series, stack, strict=True)):
            start = reached[value > 0]
            reached[value > 0] += value
            upper, lower = sorted([depth(start), depth(start + value)])
            if value:
                x, y = _percent(slot * (place + 0.5) - width / 2), _percent(upper)
                title = f"{dates[place]} · {column.title} · {column.text(row)}"
                bars.append(ChartBar(x, y, _percent(width), _percent(lower - upper), number % COLOURS, title))
    levels = [step * number for number in range(bottom, top + 1)]
    every = math.ceil(len(rows) / MOST_DATES)
    return Chart(
        bars,
        [(_percent(depth(level)), formats.compact(level) + "%" * is_percent) for level in levels],
        [(_percent(slot * (place + 0.5)), dates[place]) for place in range(0, len(rows), every)],
    )


def _round_step(span: Decimal) -> Decimal:
    """Return one, two or five times a power of ten, such that five steps cover the span."""
    power = Decimal(10) ** max(0, (span / 5).adjusted())
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor * 5 >= span)


def _percent(position: Decimal | float) -> str:
    return f"{position:.2f}%"
