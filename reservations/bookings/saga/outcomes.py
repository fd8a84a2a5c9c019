"""How an operation turns back or ends, and what that makes of its booking. The caller holds the lock."""

from typing import Any

from django.utils import timezone

from reservations.bookings import records
from reservations.core import booking_log
from reservations.core.db.saving import save_fields
from reservations.core.states import BookingStatus, OperationKind, OperationState, Phase, Reason
from reservations.mail import services as mail
from reservations.models import Operation


def begin_undoing(operation: Operation, reason: Reason) -> None:
    """Does nothing once the operation has committed or turned back, so the first reason stands."""
    if operation.phase == Phase.TAKING:
        save_fields(operation, phase=Phase.UNDOING, reason=reason, waiting=False)


def finish(operation: Operation) -> None:
    succeeded = operation.phase == Phase.COMMITTED
    state = OperationState.SUCCEEDED if succeeded else OperationState.FAILED
    save_fields(operation, phase=operation.phase, state=state, settled_at=timezone.now())
    columns: dict[str, Any] = {}
    if operation.kind == OperationKind.BOOK:
        columns = {"status": BookingStatus.CONFIRMED if succeeded else BookingStatus.REJECTED}
    elif operation.kind == OperationKind.CANCEL:
        version = operation.booking.version + 1
        columns = {"status": BookingStatus.CANCELLED, "cancellation_fee": operation.fee, "version": version}
    records.update(operation.booking, **columns)
    mail.tell_guest(operation)
    booking_log.log(operation)
