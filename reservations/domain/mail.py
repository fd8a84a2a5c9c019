"""The messages that the hotel sends, and what can become of one."""

from enum import StrEnum


class Topic(StrEnum):
    CONFIRMATION = "confirmation"
    CHANGE = "change"
    CANCELLATION = "cancellation"
    REFUSAL = "refusal"
    LINKS = "links"
    STOCK_HELD = "stock_held"
    STOCK_WAITING = "stock_waiting"


# Each of these tells the whole state of a booking, so it makes the ones before it out of date.
STATEMENTS = (Topic.CONFIRMATION, Topic.CHANGE, Topic.CANCELLATION)


class Delivery(StrEnum):
    QUEUED = "queued"
    WAITING = "waiting"
    SENT = "sent"
    SAVED = "saved"
    NOT_NEEDED = "not_needed"
    DISMISSED = "dismissed"


UNDELIVERED = (Delivery.QUEUED, Delivery.WAITING)
