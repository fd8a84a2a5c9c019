"""One row for each (operation, step, action): what makes a step safe to run again."""

from reservations.domain.states import Action, Outcome, Step
from reservations.models import LedgerEntry, Operation


def recorded(operation: Operation, step: Step, action: Action) -> Outcome | None:
    outcomes = operation.ledger.filter(step=step, action=action).values_list("outcome", flat=True)
    return next(map(Outcome, outcomes), None)


def record(operation: Operation, step: Step, action: Action, outcome: Outcome) -> Outcome:
    LedgerEntry.objects.create(operation=operation, step=step, action=action, outcome=outcome)
    return outcome
