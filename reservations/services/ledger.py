"""One row for each (operation, step, action): what makes a step safe to run again."""

from reservations.domain.states import Action, Outcome, Step
from reservations.models import LedgerEntry, Operation
from reservations.selectors.operations import ledger_outcomes


def recorded(operation: Operation, step: Step, action: Action) -> Outcome | None:
    rows = ledger_outcomes(operation=operation, step=step, action=action)
    return Outcome(rows[0].outcome) if rows else None


def record(operation: Operation, step: Step, action: Action, outcome: Outcome) -> Outcome:
    LedgerEntry.objects.create(operation=operation, step=step, action=action, outcome=outcome)
    return outcome
