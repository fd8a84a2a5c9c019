"""What the services should make of any order of steps, in counts alone: no rooms, slots or ledger."""

from collections import Counter
from dataclasses import dataclass, field

from reservations.core.states import STOCK_STEPS, OperationKind, Step
from reservations.core.stay import Stay, demand

CAPACITY = {Step.ROOM: 3, Step.DINNER: 4, Step.PARKING: 2}


@dataclass
class Booking:
    row: object
    status: str = "pending"
    sold: Stay | None = None
    latest: "Operation | None" = None

    @property
    def is_idle(self):
        return self.status == "confirmed" and self.latest.ended


@dataclass
class Operation:
    kind: OperationKind
    booking: Booking
    wanted: Stay | None
    send: object
    row: object = None
    phase: str = "taking"
    ended: bool = False
    reserved: set = field(default_factory=set)
    released: set = field(default_factory=set)

    def __post_init__(self):
        self.before, self.booking.latest = self.booking.sold, self
        present = {
            step for stay in (self.wanted, self.before) if stay for step in STOCK_STEPS if stay.lines(step)
        }
        self.steps = [step for step in STOCK_STEPS if step in present]
        if self.kind == OperationKind.CANCEL:
            self.phase, self.booking.sold = "committed", None

    @property
    def owes(self):
        """The steps at which it may hold more than its booking was sold."""
        if self.phase != "committed":
            return self.reserved - self.released
        return set() if self.kind == OperationKind.BOOK else set(self.steps) - self.released

    def turn_back(self):
        if self.phase == "taking":
            self.phase = "undoing"

    def commit(self):
        self.phase, self.booking.sold = "committed", self.wanted
        if self.kind == OperationKind.BOOK:
            self.end()

    def end(self):
        self.turn_back()
        if not self.ended and self.kind == OperationKind.BOOK:
            self.booking.status = "confirmed" if self.phase == "committed" else "rejected"
        if not self.ended and self.kind == OperationKind.CANCEL:
            self.booking.status = "cancelled"
        self.ended = True


def least_held(bookings, step):
    return sum((demand(booking.sold, step) for booking in bookings), Counter())


def most_held(bookings, operations, step):
    loose = (one.before if one.phase == "committed" else one.wanted for one in operations if step in one.owes)
    return sum((demand(stay, step) for stay in loose), least_held(bookings, step))
