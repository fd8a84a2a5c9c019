"""Carries an operation out without a worker, for sample data and tests."""

from contextlib import suppress

from reservations.bookings.saga import services as saga
from reservations.bookings.saga import settling
from reservations.core.errors import Refused
from reservations.core.states import OperationKind, Step
from reservations.models import Booking, Operation


def run_saga(operation: Operation) -> Booking:
    """Returns the booking afterwards."""
    take_steps(operation)
    operation.refresh_from_db()
    operation.booking.refresh_from_db()
    return operation.booking


def take_steps(operation: Operation) -> None:
    """Those that the workflow would take, with no retries."""
    to_release = [Step(step) for step in operation.steps if operation.kind == OperationKind.CANCEL]
    if operation.kind != OperationKind.CANCEL:
        with suppress(Refused):
            for step in map(Step, operation.steps):
                to_release.append(step)
                saga.reserve(operation.uuid, step)
            saga.confirm(operation.uuid)
            if operation.kind == OperationKind.BOOK:
                return
    for step in reversed(to_release):
        saga.release(operation.uuid, step)
    settling.settle(operation.uuid)
