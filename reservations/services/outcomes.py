"""How an operation turns back or ends, and what that makes of its booking. The caller holds the lock."""

from typing import Any

from django.utils import timezone

from reservations import trail
from reservations.domain.states import Kind, Phase, Reason, State, Status
from reservations.models import Operation
from reservations.services import mail, records


def begin_undoing(operation: Operation, reason: Reason) -> None:
    """Does nothing once the operation has committed or turned back, so the first reason stands."""
    if operation.phase == Phase.TAKING:
        operation.phase, operation.reason, operation.waiting = Phase.UNDOING, reason, False
        operation.save(update_fields=["phase", "reason", "waiting"])


def finish(operation: Operation) -> None:
    succeeded = operation.phase == Phase.COMMITTED
    operation.state = State.SUCCEEDED if succeeded else State.FAILED
    operation.settled_at = timezone.now()
    operation.save(update_fields=["phase", "state", "settled_at"])
    columns: dict[str, Any] = {}
    if operation.kind == Kind.BOOK:
        columns = {"status": Status.CONFIRMED if succeeded else Status.REJECTED}
    elif operation.kind == Kind.CANCEL:
        version = operation.booking.version + 1
        columns = {"status": Status.CANCELLED, "cancellation_fee": operation.fee, "version": version}
    records.update(operation.booking, **columns)
    mail.tell_guest(operation)
    trail.log(operation)
