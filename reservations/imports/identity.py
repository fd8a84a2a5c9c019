"""Matching of a file's bookings with the hotel's, so that none is imported twice."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from reservations.core.background.heartbeat import beating
from reservations.imports.reading.file_bookings import FileBooking


@dataclass(frozen=True, slots=True)
class ExistingBooking:
    """What identifies one of the hotel's existing bookings. Only an imported one has a key and hashes."""

    booking_id: int
    reference: str
    old_reference: str
    key: str
    fingerprint: str
    likeness: str


@dataclass
class MatchResult:
    """A file's bookings, divided into the new, the unchanged and those that may have changed."""

    # Each with its idempotency key.
    new: list[tuple[FileBooking, str]] = field(default_factory=list)
    unchanged: list[FileBooking] = field(default_factory=list)
    # Their rows differ from what was imported, but may still agree with the booking as it is now.
    to_compare: list[tuple[FileBooking, ExistingBooking]] = field(default_factory=list)


def match_bookings(file_bookings: Sequence[FileBooking], known: Sequence[ExistingBooking]) -> MatchResult:
    """Match a file's bookings with the hotel's: by reference, then by fingerprint, then by likeness.

    Each stored booking matches at most one in the file, so two identical rows stay two bookings.
    """
    result, taken = MatchResult(), set[int]()

    def pair_off(
        waiting: Iterable[FileBooking],
        file_value: Callable[[FileBooking], object],
        known_value: Callable[[ExistingBooking], object],
    ) -> list[FileBooking]:
        """Match those for which both functions give the same value, and return the rest."""
        pool = defaultdict(list)
        for booking in reversed(known):
            if booking.booking_id not in taken:
                pool[known_value(booking)].append(booking)
        left = []
        for file_booking in beating(waiting):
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
        """Return the reference without case, or the leading zeros that a spreadsheet drops."""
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
    """Give each new booking its idempotency key.

    Two imports of one file come to the same keys, however far the other has got.
    """
    numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    for file_booking in file_bookings:
        if file_booking.reference:
            yield file_booking, hashlib.sha256(file_booking.reference.casefold().encode()).hexdigest()[:32]
        else:
            keys = (f"{file_booking.fingerprint}-{number}" for number in numbers[file_booking.fingerprint])
            yield file_booking, next(key for key in keys if key not in used)
