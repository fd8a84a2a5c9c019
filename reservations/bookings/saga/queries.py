"""Operations, as their steps and their requests look for them."""

from typing import Any
from uuid import UUID

from reservations.core.db.prepared import instance_of, prepared, rows_of, together
from reservations.core.states import Outcome
from reservations.models import Booking, Hotel, LedgerEntry, Operation

# What the usual steps read. Any other column loads when it is used.
_REQUEST = ("uuid", "hotel", "booking", "kind", "channel", "stay", "steps", "created_at")
_PROGRESS = ("state", "phase", "reason", "waiting")
_BOOKING = ("hotel", "reference", "status", "version", "language", "email", "check_in", "check_out")


def operation_for_step(operation_id: UUID | str) -> Operation | None:
    """With its booking, its hotel and its `outcomes`."""
    found, bookings, hotels, ledger = together(
        rows_of(Operation, *_REQUEST, *_PROGRESS, uuid=operation_id),
        rows_of(Booking, *_BOOKING, operations__uuid=operation_id),
        rows_of(Hotel, "time_zone", operations__uuid=operation_id),
        _ledger(uuid=operation_id),
    )
    if not found:
        return None
    operation = instance_of(Operation, found[0])
    operation.booking = instance_of(Booking, bookings[0])
    operation.hotel = operation.booking.hotel = instance_of(Hotel, hotels[0])
    operation.outcomes = {(row.step, row.action): Outcome(row.outcome) for row in ledger}
    return operation


@prepared
def operations_with_key(*, hotel_id: int, channel: str, key: str) -> Any:
    sent = Operation.objects.filter(hotel_id=hotel_id, channel=channel, key=key)
    return sent.order_by().values_list("booking_id", "fingerprint")


@prepared
def _ledger(*, uuid: UUID | str) -> Any:
    return (
        LedgerEntry.objects.filter(operation__uuid=uuid).order_by().values_list("step", "action", "outcome")
    )
