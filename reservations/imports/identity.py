"""Tells the bookings that an earlier import brought from those that are new."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from reservations.imports.reading.entries import FileBooking


@dataclass(frozen=True, slots=True)
class Known:
    """A booking of the hotel. Only an imported one has a key and hashes."""

    booking_id: int
    reference: str
    old_reference: str
    key: str
    fingerprint: str
    likeness: str


@dataclass
class MatchResult:
    # With the key that makes each one's booking happen once.
    new: list[tuple[FileBooking, str]] = field(default_factory=list)
    unchanged: list[FileBooking] = field(default_factory=list)
    # Not as they were imported. They may still match the booking as it stands.
    to_compare: list[tuple[FileBooking, Known]] = field(default_factory=list)


def match_bookings(file_bookings: Sequence[FileBooking], known: Sequence[Known]) -> MatchResult:
    """Each booking answers for one entry at most, so two identical rows stay two bookings."""
    result, taken = MatchResult(), set[int]()

    def pair_off(
        waiting: Iterable[FileBooking],
        file_value: Callable[[FileBooking], object],
        known_value: Callable[[Known], object],
    ) -> list[FileBooking]:
        pool = defaultdict(list)
        for booking in reversed(known):
            if booking.booking_id not in taken:
                pool[known_value(booking)].append(booking)
        left = []
        for file_booking in waiting:
            if (sought := file_value(file_booking)) and pool.get(sought):
                booking = pool[sought].pop()
                taken.add(booking.booking_id)
                if booking.fingerprint == file_booking.fingerprint:
                    result.unchanged.append(file_booking)
                else:
                    result.to_compare.append((file_booking, booking))
            else:
                left.append(file_booking)
        return left

    def bare(reference: str) -> str:
        """As a spreadsheet leaves it."""
        return reference.casefold().lstrip("0")

    left = pair_off(file_bookings, lambda f: f.reference.casefold(), lambda k: k.old_reference.casefold())
    left = pair_off(left, lambda f: f.reference.upper(), lambda k: k.reference)
    # From here on the reference is the same but for its zeros, or one side has none.
    left = pair_off(
        left, lambda f: (bare(f.reference), f.fingerprint), lambda k: (bare(k.old_reference), k.fingerprint)
    )
    left = pair_off(left, lambda f: not f.reference and f.fingerprint, lambda k: k.fingerprint)
    left = pair_off(left, lambda f: f.fingerprint, lambda k: not k.old_reference and k.fingerprint)
    left = pair_off(
        left, lambda f: (bare(f.reference), f.likeness), lambda k: (bare(k.old_reference), k.likeness)
    )
    result.new = list(_with_keys(left, {booking.key for booking in known}))
    return result


def _with_keys(file_bookings: Iterable[FileBooking], used: set[str]) -> Iterator[tuple[FileBooking, str]]:
    """Two imports of one file come to the same keys, however far the other has got."""
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    for file_booking in file_bookings:
        if file_booking.reference:
            yield file_booking, hashlib.sha256(file_booking.reference.casefold().encode()).hexdigest()[:32]
        else:
            keys = (f"{file_booking.fingerprint}-{number}" for number in numbers[file_booking.fingerprint])
            yield file_booking, next(key for key in keys if key not in used)
