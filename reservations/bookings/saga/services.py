"""The saga's steps. Each is one transaction, and may run twice, late, or beside its twin."""

from contextlib import nullcontext
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from reservations.bookings import records
from reservations.bookings.entitlement import give_back_surplus
from reservations.bookings.saga import ledger, outcomes
from reservations.bookings.saga import waiting as unsettled
from reservations.core import stored
from reservations.core.db import locks
from reservations.core.db.saving import save_fields
from reservations.core.errors import Refused, StockBusy
from reservations.core.states import (
    Action,
    DeadLetterState,
    OperationKind,
    OperationState,
    Outcome,
    Phase,
    Reason,
    Step,
)
from reservations.core.stay import Stay
from reservations.inventory.room_assignment import amendments
from reservations.inventory.stock import base
from reservations.models import UNIT_KINDS, Operation
from reservations.pricing.queries import as_requested


def reserve(operation_id: UUID | str, step: Step, *, may_wait: bool = False) -> Outcome:
    """Raises Refused, which is final, or, if it may wait, StockBusy, which is not."""
    with locks.operation_locked(operation_id) as operation:
        outcome = ledger.recorded(operation, step, Action.RESERVE) or _take(operation, step, may_wait)
    # Raised after the commit, so that the refusal is remembered.
    if outcome is None:
        raise StockBusy
    if outcome == Outcome.REFUSED:
        raise Refused(Reason(operation.reason))
    return outcome


def confirm(operation_id: UUID | str) -> None:
    """The point of no return: a new booking is confirmed, and an amended one switches to its new stay."""
    with locks.operation_locked(operation_id) as operation:
        if operation.phase == Phase.TAKING:
            _commit(operation)
    if operation.phase == Phase.UNDOING:
        raise Refused(Reason(operation.reason))


def release(operation_id: UUID | str, step: Step) -> Outcome:
    """Undoes a reserve, or gives back what a cancellation or an amendment no longer needs."""
    with locks.operation_locked(operation_id) as operation:
        if operation.kind == OperationKind.BOOK and operation.state == OperationState.SUCCEEDED:
            # The confirmation went through, and only its reply was lost.
            return Outcome.NOTHING
        return ledger.recorded(operation, step, Action.RELEASE) or _give_back(operation, step)


def _take(operation: Operation, step: Step, may_wait: bool) -> Outcome | None:
    if operation.phase != Phase.TAKING:
        # A reserve that lands after an undo began, or after the switch, must take nothing.
        return Outcome.REFUSED if operation.phase == Phase.UNDOING else Outcome.NOTHING
    stay = stored.STAY.load(operation.stay)
    if may_wait and operation.waiting and unsettled.may_fit_later(operation, step, stay, untried=True):
        # Spares the lock a search for a place that is bound to fail.
        return None
    try:
        outcome = Outcome.DONE if base.take(step, operation.booking, stay) else Outcome.NOTHING
    except Refused as refusal:
        if may_wait and unsettled.may_fit_later(operation, step, stay):
            _mark_waiting(operation, True)
            return None
        outcomes.begin_undoing(operation, refusal.reason)
        outcome = Outcome.REFUSED
    _mark_waiting(operation, False)
    return ledger.record(operation, step, Action.RESERVE, outcome)


def _mark_waiting(operation: Operation, waiting: bool) -> None:
    if operation.waiting != waiting:
        save_fields(operation, waiting=waiting)


def _commit(operation: Operation) -> None:
    booking = operation.booking
    try:
        with transaction.atomic() if operation.kind == OperationKind.AMEND else nullcontext():
            _secure(operation, stored.STAY.load(operation.stay))
    except Refused as refusal:
        outcomes.begin_undoing(operation, refusal.reason)
        ledger.record(operation, Step.BOOKING, Action.CONFIRM, Outcome.REFUSED)
        return
    ledger.record(operation, Step.BOOKING, Action.CONFIRM, Outcome.DONE)
    operation.phase = Phase.COMMITTED
    _mark_waiting(operation, False)
    if operation.kind == OperationKind.BOOK:
        outcomes.finish(operation)
        return
    operation.save(update_fields=["phase"])
    records.replace_stay(booking, as_requested(operation))
    guest = records.guest_columns(stored.GUEST.load(operation.guest))
    records.update(booking, fee_tiers=operation.fee_tiers, **guest)


def _secure(operation: Operation, stay: Stay) -> None:
    """Raises Refused unless the booking now holds the whole stay."""
    if operation.kind == OperationKind.AMEND:
        for step, kind in UNIT_KINDS.items():
            if ledger.recorded(operation, step, Action.RESERVE):
                amendments.reassign(kind, operation.booking, stay)
    if not base.holds_all(operation.booking, stay):
        raise Refused(Reason.SYSTEM_ERROR)


def _give_back(operation: Operation, step: Step) -> Outcome:
    outcomes.begin_undoing(operation, Reason.SYSTEM_ERROR)
    gave_back = give_back_surplus(step, operation.booking)
    operation.dead_letters.filter(step=step).update(
        state=DeadLetterState.RESOLVED, resolved_at=timezone.now(), next_attempt_at=None
    )
    return ledger.record(operation, step, Action.RELEASE, Outcome.DONE if gave_back else Outcome.NOTHING)
