"""Operations, as their steps and their requests look for them."""

from typing import Any
from uuid import UUID

from reservations.models import Booking, Hotel, LedgerEntry, Operation
from reservations.selectors.prepared import columns_of, instance_from, prepared


def with_booking_and_hotel(operation_id: UUID | str) -> Operation | None:
    for row in map(iter, _joined(uuid=operation_id)):
        # The price lines may be long, and only an amendment's switch reads them.
        operation = instance_from(Operation, row, without="lines")
        operation.booking = instance_from(Booking, row)
        operation.hotel = operation.booking.hotel = instance_from(Hotel, row)
        return operation
    return None


@prepared
def sent_under(*, hotel_id: int, channel: str, key: str) -> Any:
    sent = Operation.objects.filter(hotel_id=hotel_id, channel=channel, key=key)
    return sent.order_by().values_list("booking_id", "fingerprint")


@prepared
def ledger_outcomes(*, operation: Operation, step: str, action: str) -> Any:
    return LedgerEntry.objects.filter(operation=operation, step=step, action=action).values_list("outcome")


@prepared
def _joined(*, uuid: UUID | str) -> Any:
    columns = (
        columns_of(Operation, without="lines")
        + columns_of(Booking, "booking__")
        + columns_of(Hotel, "hotel__")
    )
    return Operation.objects.filter(uuid=uuid).values_list(*columns)
