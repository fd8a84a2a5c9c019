"""Carries an operation out without a worker, for sample data and tests."""

from reservations.domain.errors import Refused
from reservations.domain.states import Kind, State, Step
from reservations.models import Booking, Operation
from reservations.services import settling, steps


def run_saga(operation: Operation) -> Booking:
    """Takes the steps that the workflow would, with no retries. Returns the booking afterwards."""
    to_release = [Step(step) for step in operation.steps]
    if operation.kind != Kind.CANCEL:
        for count, step in enumerate(to_release, 1):
            try:
                steps.reserve(operation.uuid, step)
            except Refused:
                to_release = to_release[:count]
                break
        else:
            steps.confirm(operation.uuid)
    operation.refresh_from_db()
    if operation.state == State.RUNNING:
        for step in reversed(to_release):
            steps.release(operation.uuid, step)
        settling.settle(operation.uuid)
    operation.refresh_from_db()
    operation.booking.refresh_from_db()
    return operation.booking
