"""The words that bookings, operations and the ledger are described in."""

from enum import StrEnum


class BookingStatus(StrEnum):
    PENDING = "pending"
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    CHECKED_IN = "checked_in"
    CHECKED_OUT = "checked_out"
    NO_SHOW = "no_show"


# A booking in one of these is owed every line that it lists.
HOLDING = (BookingStatus.CONFIRMED, BookingStatus.CHECKED_IN, BookingStatus.CHECKED_OUT)
# Not over, and not turned down or called off.
CURRENT = (BookingStatus.PENDING, BookingStatus.CONFIRMED, BookingStatus.CHECKED_IN)


class RoomState(StrEnum):
    EXPECTED = "expected"
    IN_HOUSE = "in_house"
    DEPARTED = "departed"


class Channel(StrEnum):
    WEB = "web"
    API = "api"
    DESK = "desk"
    IMPORT = "import"


class OperationKind(StrEnum):
    BOOK = "book"
    AMEND = "amend"
    CANCEL = "cancel"


class OperationState(StrEnum):
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"


class Phase(StrEnum):
    """Which way an operation is going. It leaves TAKING once and never comes back."""

    TAKING = "taking"
    COMMITTED = "committed"
    UNDOING = "undoing"


class Step(StrEnum):
    ROOM = "room"
    DINNER = "dinner"
    PARKING = "parking"
    BOOKING = "booking"


STOCK_STEPS = (Step.ROOM, Step.DINNER, Step.PARKING)


class Action(StrEnum):
    RESERVE = "reserve"
    RELEASE = "release"
    CONFIRM = "confirm"


class Outcome(StrEnum):
    DONE = "done"
    REFUSED = "refused"
    NOTHING = "nothing"


class Reason(StrEnum):
    ROOM_SOLD_OUT = "room_sold_out"
    DINNER_SOLD_OUT = "dinner_sold_out"
    PARKING_FULL = "parking_full"
    SYSTEM_ERROR = "system_error"


SOLD_OUT = {
    Step.ROOM: Reason.ROOM_SOLD_OUT,
    Step.DINNER: Reason.DINNER_SOLD_OUT,
    Step.PARKING: Reason.PARKING_FULL,
}


class DeadLetterState(StrEnum):
    RETRYING = "retrying"
    WAITING = "waiting"
    RESOLVED = "resolved"


class Queue(StrEnum):
    """Slow work has a queue of its own, so that it cannot hold up a booking."""

    BOOKINGS = "bookings"
    BACKGROUND = "background"


class LineKind(StrEnum):
    ROOM = "room"
    DINNER = "dinner"
    PARKING = "parking"
    TAX = "tax"
    ADJUSTMENT = "adjustment"
