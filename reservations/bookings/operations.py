"""Builds and stores the operation that each request becomes, and knows one that is sent again."""

import hashlib
import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django.utils import timezone

from reservations.bookings.saga.queries import operations_with_key
from reservations.core import booking_log, stored
from reservations.core.background.notify import OPERATIONS, announce
from reservations.core.callers import Caller
from reservations.core.errors import KeyReused
from reservations.core.states import OperationKind, Step
from reservations.core.stay import Guest, Stay
from reservations.events import services as events
from reservations.models import Booking, EventKind, Operation
from reservations.pricing.deposits import DEPOSIT, NO_DEPOSIT, Deposit
from reservations.pricing.lines import LINES, Quote


def fingerprint_of(*parts: Guest | Stay | str | Decimal | None) -> str:
    """Return a digest of what a request asks for, by which it is known again."""

    def plain(part: Guest | Stay | Decimal) -> Any:
        if isinstance(part, Decimal):
            return str(part.normalize())
        return stored.GUEST.dump(part) if isinstance(part, Guest) else stored.STAY.dump(part)

    return hashlib.sha256(json.dumps(parts, default=plain, sort_keys=True).encode()).hexdigest()


def sent_before(hotel_id: int, caller: Caller, fingerprint: str) -> Booking | None:
    """Return the booking of an earlier request under the caller's key. Raises KeyReused if it differed."""
    for earlier in operations_with_key(hotel_id=hotel_id, channel=caller.channel, key=caller.key).rows():
        booking = Booking.objects.get(pk=earlier.booking_id)
        if earlier.fingerprint != fingerprint:
            raise KeyReused(booking.reference)
        return booking
    return None


def target_columns(guest: Guest, quote: Quote) -> dict[str, Any]:
    """Return an operation's columns for what the booking is to become."""
    return {
        "guest": stored.GUEST.dump(guest),
        "stay": stored.STAY.dump(quote.stay),
        "lines": LINES.dump(quote.lines),
    }


def start(
    booking: Booking,
    kind: OperationKind,
    caller: Caller,
    fingerprint: str,
    steps: list[Step],
    deposit: Deposit = NO_DEPOSIT,
    **columns: Any,
) -> None:
    """Build and store one operation on a stored booking."""
    operation = build(booking, kind, caller, steps, fingerprint=fingerprint, **columns)
    if deposit:
        await_deposit(operation, deposit)
    store([operation])


def build(
    booking: Booking, kind: OperationKind, caller: Caller, steps: list[Step], **columns: Any
) -> Operation:
    return Operation(
        hotel_id=booking.hotel_id,
        booking=booking,
        kind=kind,
        channel=caller.channel,
        user=caller.user,
        key=caller.key,
        steps=[step.value for step in steps],
        **columns,
    )


def await_deposit(operation: Operation, deposit: Deposit) -> None:
    operation.steps.append(Step.PAYMENT.value)
    operation.deposit = DEPOSIT.dump(deposit)


def store(operations: Sequence[Operation]) -> None:
    """Store the operations with their events, and tell the workers."""
    for operation in operations:
        operation.created_at = timezone.now()
    Operation.objects.bulk_create(operations)
    events.record_all(
        events.build(
            EventKind.REQUESTED,
            one.booking,
            (one.requested_stay if one.stay else one.booking).nights,
            one.user,
            operation=one,
            created_at=one.created_at,
        )
        for one in operations
    )
    announce(OPERATIONS)
    for operation in operations:
        booking_log.log(operation)
