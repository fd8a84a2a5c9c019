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
class Sorted:
    # With the key that makes each one's booking happen once.
    new: list[tuple[FileBooking, str]] = field(default_factory=list)
    unchanged: list[FileBooking] = field(default_factory=list)
    # Not as they were imported. They may still match the booking as it stands.
    to_compare: list[tuple[FileBooking, Known]] = field(default_factory=list)


def sort_out(entries: Sequence[FileBooking], known: Sequence[Known]) -> Sorted:
    """Each booking answers for one entry at most, so two identical rows stay two bookings."""
    result, taken = Sorted(), set[int]()

    def pair_off(
        waiting: Iterable[FileBooking],
        of_entry: Callable[[FileBooking], object],
        of_known: Callable[[Known], object],
    ) -> list[FileBooking]:
        pool = defaultdict(list)
        for booking in reversed(known):
            if booking.booking_id not in taken:
                pool[of_known(booking)].append(booking)
        left = []
        for entry in waiting:
            if (sought := of_entry(entry)) and pool.get(sought):
                booking = pool[sought].pop()
                taken.add(booking.booking_id)
                if booking.fingerprint == entry.fingerprint:
                    result.unchanged.append(entry)
                else:
                    result.to_compare.append((entry, booking))
            else:
                left.append(entry)
        return left

    def bare(reference: str) -> str:
        """As a spreadsheet leaves it."""
        return reference.casefold().lstrip("0")

    left = pair_off(entries, lambda e: e.reference.casefold(), lambda k: k.old_reference.casefold())
    left = pair_off(left, lambda e: e.reference.upper(), lambda k: k.reference)
    # From here on the reference is the same but for its zeros, or one side has none.
    left = pair_off(
        left, lambda e: (bare(e.reference), e.fingerprint), lambda k: (bare(k.old_reference), k.fingerprint)
    )
    left = pair_off(left, lambda e: not e.reference and e.fingerprint, lambda k: k.fingerprint)
    left = pair_off(left, lambda e: e.fingerprint, lambda k: not k.old_reference and k.fingerprint)
    left = pair_off(
        left, lambda e: (bare(e.reference), e.likeness), lambda k: (bare(k.old_reference), k.likeness)
    )
    result.new = list(_with_keys(left, {booking.key for booking in known}))
    return result


def _with_keys(entries: Iterable[FileBooking], used: set[str]) -> Iterator[tuple[FileBooking, str]]:
    """Two imports of one file come to the same keys, however far the other has got."""
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    for entry in entries:
        if entry.reference:
            yield entry, hashlib.sha256(entry.reference.casefold().encode()).hexdigest()[:32]
        else:
            keys = (f"{entry.fingerprint}-{number}" for number in numbers[entry.fingerprint])
            yield entry, next(key for key in keys if key not in used)
