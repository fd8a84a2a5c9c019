"""A night that has passed is closed: its lines never change, and a correction is a new line dated today.

Pricing works on the lines `as_corrected`, as if each night could still be rewritten. `posted` then turns
its result back into what is stored.
"""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from reservations.core.states import LineKind
from reservations.pricing.lines import Line

# What adds up when lines for the same thing are put together.
_SUMS = ("quantity", "amount", "discount", "included_tax", "tax", "untaxed")
_NOTHING: dict[str, Any] = dict.fromkeys(_SUMS, 0)


def as_corrected(lines: Sequence[Line]) -> tuple[Line, ...]:
    """Return the lines with each correction worked into the night that it is about."""
    return tuple(_netted(lines) if any(line.corrects for line in lines) else lines)


def posted(wanted: Sequence[Line], stored: Sequence[Line], today: dt.date) -> tuple[Line, ...]:
    """Return lines that come to the same as `wanted`, and keep the closed ones of `stored` as they are."""
    wanted, closed = as_corrected(wanted), [line for line in stored if line.night < today]
    differences = _netted([*map(_reversed, closed), *(line for line in wanted if line.night < today)])
    return (
        *closed,
        *(line for line in wanted if line.night >= today),
        *(replace(line, night=today, corrects=line.night) for line in differences),
    )


def last_nights(lines: Sequence[Line]) -> dict[int, Line]:
    """Return each room's line for its last night, by slot. It has the party, and who of them is exempt."""
    rooms = (line for line in as_corrected(lines) if line.kind == LineKind.ROOM)
    return {line.slot: line for line in sorted(rooms, key=lambda line: line.night)}


def _netted(lines: Iterable[Line]) -> list[Line]:
    """Add up the lines for the same thing on the same night, and leave out those that cancel."""
    sums: dict[Line, list[Any]] = {}
    for line in lines:
        what = replace(line, night=line.corrects or line.night, corrects=None, **_NOTHING)
        before = sums.get(what, [0] * len(_SUMS))
        sums[what] = [so_far + getattr(line, name) for so_far, name in zip(before, _SUMS, strict=True)]
    return [
        replace(what, **dict(zip(_SUMS, values, strict=True))) for what, values in sums.items() if any(values)
    ]


def _reversed(line: Line) -> Line:
    return replace(line, **{name: -getattr(line, name) for name in _SUMS})
