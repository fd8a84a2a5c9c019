"""Hashes by which a later import recognises a file's rows. Later versions must make the same hashes."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import replace

from reservations.core.states import HOLDING
from reservations.core.stay import Guest, Stay
from reservations.core.text import fold
from reservations.imports.reading.rows import BookingRow


def fingerprint(rows: Sequence[BookingRow]) -> str:
    """Hash all that the rows say of the guest, stay, status and amounts, whatever their order."""
    return _digest(sorted(map(_row_digest, rows)))


def likeness(rows: Sequence[BookingRow], stay: Stay) -> str:
    """Hash only the guest's name, the dates and the room types, to recognise a booking that was edited."""
    name = min(fold(row.guest.name) for row in rows)
    return _digest(name, stay.check_in, stay.check_out, sorted(room.code for room in stay.rooms))


def comparable_guest(guest: Guest) -> Guest:
    """Return the guest's details in a form that ignores case, spacing and a spreadsheet's damage."""
    folded = Guest(**{name: fold(text) for name, text in vars(guest).items()})
    # A spreadsheet drops a phone number's leading zero or plus sign.
    return replace(folded, phone=re.sub(r"\D", "", folded.phone).lstrip("0"))


def _row_digest(row: BookingRow) -> str:
    guest = comparable_guest(row.guest)
    return _digest(
        [guest.name, guest.email, guest.phone, guest.allergies, guest.notes],
        "live" if row.status in HOLDING else row.status.value,
        [(r.code, r.check_in, r.check_out, r.party, r.unit if row.room_fixed else "") for r in row.rooms],
        [(meal.code, meal.date, meal.portions, meal.sitting) for meal in row.dinners],
        [(car.code, car.check_in, car.check_out, car.plate) for car in row.parking],
        sorted((name, amount.normalize()) for name, amount in row.amounts.items()),
    )


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:32]
