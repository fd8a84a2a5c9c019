"""Ends an operation whose releases have run, or been handed over."""

from uuid import UUID

from reservations.bookings.saga import dead_letters, outcomes
from reservations.bookings.saga.queries import operation_locked
from reservations.core.states import Action, OperationState, Outcome, Phase, Reason, Step
from reservations.models import Operation


def settle(operation_id: UUID | str) -> Reason | None:
    """End the operation. Return why it failed, or None if it succeeded, whatever its workflow believed."""
    with operation_locked(operation_id) as operation:
        if operation.state == OperationState.RUNNING:
            outcomes.begin_undoing(operation, Reason.SYSTEM_ERROR)
            # Nothing may stay held with only a workflow knowing of it.
            for step in _unreleased(operation):
                dead_letters.open_letter(operation, step)
            outcomes.finish(operation)
    return Reason(operation.reason) if operation.state == OperationState.FAILED else None


def _unreleased(operation: Operation) -> list[Step]:
    """Return the steps that may still hold something, and have not been released."""
    rows = operation.outcomes
    # A reserve that found nothing to take may have adopted what an earlier dead letter still held.
    took = (Outcome.DONE, Outcome.NOTHING)
    return [
        Step(step)
        for step in operation.steps
        if (operation.phase == Phase.COMMITTED or rows.get((step, Action.RESERVE)) in took)
        and (step, Action.RELEASE) not in rows
    ]
