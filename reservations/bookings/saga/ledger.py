"""Reads and writes the ledger, whose one row for each operation, step and action makes a repeat safe."""

from reservations.core.states import Action, Outcome, Step
from reservations.models import LedgerEntry, Operation


def recorded(operation: Operation, step: Step, action: Action) -> Outcome | None:
    """Return the outcome that this step already has, if it has run."""
    return operation.outcomes.get((step, action))


def record(operation: Operation, step: Step, action: Action, outcome: Outcome) -> Outcome:
    operation.outcomes[step, action] = outcome
    LedgerEntry.objects.create(operation=operation, step=step, action=action, outcome=outcome)
    return outcome
