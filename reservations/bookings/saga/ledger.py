"""One row for each (operation, step, action): what makes a step safe to run again."""

from reservations.core.states import Action, Outcome, Step
from reservations.models import LedgerEntry, Operation


def recorded(operation: Operation, step: Step, action: Action) -> Outcome | None:
    return operation.outcomes.get((step, action))


def record(operation: Operation, step: Step, action: Action, outcome: Outcome) -> Outcome:
    operation.outcomes[step, action] = outcome
    LedgerEntry.objects.create(operation=operation, step=step, action=action, outcome=outcome)
    return outcome
