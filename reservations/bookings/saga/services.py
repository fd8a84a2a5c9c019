"""Reserves, confirms and releases. Each is one transaction, and may run twice, late, or beside its twin."""

import datetime as dt
from collections.abc import Collection
from contextlib import nullcontext
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from reservations.bookings.owed_stock import give_back_surplus
from reservations.bookings.saga import ledger, outcomes, waiting
from reservations.bookings.saga.queries import operation_for_step, operation_locked
from reservations.bookings.saga.steps import STEPS
from reservations.core.db.saving import save_fields
from reservations.core.db.snapshots import snapshot
from reservations.core.errors import Awaited, NothingTaken, Refused, StockBusy
from reservations.core.states import (
    SOLD_OUT,
    STOCK_STEPS,
    Action,
    Channel,
    DeadLetterState,
    OperationKind,
    OperationState,
    Outcome,
    Phase,
    Reason,
    Step,
)
from reservations.events import services as events
from reservations.inventory import shortfalls
from reservations.inventory.availability import nights_held
from reservations.inventory.expiring_holds import comes_back_at
from reservations.inventory.stock import STOCK
from reservations.models import EventKind, Operation


def reserve(
    operation_id: UUID | str, step: Step, *, may_wait: bool = False, has_waited: bool = False
) -> Outcome:
    """Take one step forward. Raises Refused, which is final, or else Awaited or StockBusy, which are not."""
    if may_wait and has_waited and _must_wait_on(operation_id, step):
        raise StockBusy
    with operation_locked(operation_id) as operation:
        if operation.signal_due:
            save_fields(operation, signal_due=False)
        outcomes.expire_if_due(operation)
        outcome = ledger.recorded(operation, step, Action.RESERVE) or _take(operation, step, may_wait)
        if outcome == Outcome.REFUSED and step == operation.steps[0]:
            _end_if_nothing_is_held(operation)
    # Raised after the commit, so that the refusal is remembered.
    if not isinstance(outcome, Outcome):
        raise outcome
    if outcome == Outcome.REFUSED:
        # A step that waited for a person may have asked them for something, which its release takes back.
        # After NothingTaken from the first step the flow ends, so the operation must have ended too.
        is_unfinished = step == operation.steps[0] and operation.state == OperationState.RUNNING
        refusal = Refused if is_unfinished or step not in STOCK_STEPS else NothingTaken
        raise refusal(Reason(operation.reason))
    return outcome


def confirm(operation_id: UUID | str) -> None:
    """Confirm a new booking, or switch an amended one to its new stay. This is the point of no return."""
    with operation_locked(operation_id) as operation:
        outcomes.expire_if_due(operation)
        if operation.phase == Phase.TAKING:
            _commit(operation)
    if operation.phase == Phase.UNDOING:
        raise Refused(Reason(operation.reason))


def release(operation_id: UUID | str, step: Step) -> Outcome:
    """Undo a reserve, or give back what a cancellation or an amendment no longer needs."""
    with operation_locked(operation_id) as operation:
        if operation.kind == OperationKind.BOOK and operation.state == OperationState.SUCCEEDED:
            # The confirmation went through, and only its reply was lost.
            return Outcome.NOTHING
        return ledger.recorded(operation, step, Action.RELEASE) or _give_back(operation, step)


def refuse_if_sold_out(operation: Operation) -> None:
    """End a new booking whose first step is bound to be refused, in the transaction that stores it.

    Nobody else can see it yet and it takes nothing, so it waits for neither the hotel's lock nor a worker.
    The caller must not go on to take that lock.
    """
    step = Step(operation.steps[0])
    if waiting.cannot_fit(operation, STOCK[step]):
        outcomes.begin_undoing(operation, SOLD_OUT[step])
        ledger.record(operation, step, Action.RESERVE, Outcome.REFUSED)
        outcomes.finish(operation)


def _must_wait_on(operation_id: UUID | str, step: Step) -> bool:
    """Say whether a waiting step is bound to be kept waiting. This leaves the lock to those it waits for."""
    with snapshot():
        operation = operation_for_step(operation_id)
        if not (operation and operation.waiting) or ledger.recorded(operation, step, Action.RESERVE):
            return False
        return STEPS[step].is_worth_waiting(operation, untried=True)


def _take(operation: Operation, step: Step, may_wait: bool) -> Outcome | StockBusy | Awaited:
    """Run the step and record its outcome. If it is to wait, record nothing and return why."""
    if operation.phase != Phase.TAKING:
        # A reserve that lands after an undo began, or after the switch, must take nothing.
        return Outcome.REFUSED if operation.phase == Phase.UNDOING else Outcome.NOTHING
    try:
        outcome = Outcome.DONE if STEPS[step].reserve(operation) else Outcome.NOTHING
    except Awaited as wait:
        return wait
    except Refused as refusal:
        if operation.channel == Channel.SITE:
            return ledger.record(operation, step, Action.RESERVE, Outcome.SHORT)
        if may_wait and STEPS[step].is_worth_waiting(operation, untried=False):
            _mark_waiting(operation, True)
            return StockBusy()
        outcomes.begin_undoing(operation, refusal.reason)
        if step in STOCK_STEPS and (
            retry_at := comes_back_at(operation.hotel_id, operation.requested_stay, [step], operation.booking)
        ):
            save_fields(operation, retry_at=retry_at)
        outcome = Outcome.REFUSED
    if outcome == Outcome.DONE and step in STOCK_STEPS:
        _log(EventKind.RESERVED, operation, step, operation.requested_stay.nights)
    _mark_waiting(operation, False)
    return ledger.record(operation, step, Action.RESERVE, outcome)


def _end_if_nothing_is_held(operation: Operation) -> None:
    reserves = {outcome for (_, action), outcome in operation.outcomes.items() if action == Action.RESERVE}
    if operation.state == OperationState.RUNNING and reserves <= {Outcome.REFUSED}:
        outcomes.finish(operation)


def _mark_waiting(operation: Operation, is_waiting: bool) -> None:
    if operation.waiting != is_waiting:
        save_fields(operation, waiting=is_waiting)


def _commit(operation: Operation) -> None:
    # Confirming an amendment's steps moves its holds. A new booking's only read, so it needs no savepoint.
    is_amendment = operation.kind == OperationKind.AMEND
    held_before = nights_held(operation.booking) if is_amendment else set()
    try:
        with transaction.atomic() if is_amendment else nullcontext():
            for step in operation.steps:
                STEPS[Step(step)].confirm(operation)
    except Refused as refusal:
        outcomes.begin_undoing(operation, refusal.reason)
        ledger.record(operation, Step.BOOKING, Action.CONFIRM, Outcome.REFUSED)
        return
    ledger.record(operation, Step.BOOKING, Action.CONFIRM, Outcome.DONE)
    _mark_waiting(operation, False)
    booking = operation.booking
    nights_before = booking.nights
    outcomes.commit(operation, held_before)
    if Outcome.SHORT in operation.outcomes.values():
        # Its old nights would be in the way of its new ones.
        for stock in STOCK.values():
            give_back_surplus(stock, booking)
        shortfalls.begin(booking)
    elif is_amendment:
        shortfalls.fill_freed(booking, {*nights_before, *booking.nights}, *STOCK)


def _give_back(operation: Operation, step: Step) -> Outcome:
    outcomes.begin_undoing(operation, Reason.SYSTEM_ERROR)
    nights = STEPS[step].release(operation)
    if nights:
        _log(EventKind.RELEASED, operation, step, nights)
    operation.dead_letters.filter(step=step).update(
        state=DeadLetterState.RESOLVED, resolved_at=timezone.now(), next_attempt_at=None
    )
    return ledger.record(operation, step, Action.RELEASE, Outcome.DONE if nights else Outcome.NOTHING)


def _log(kind: EventKind, operation: Operation, step: Step, nights: Collection[dt.date]) -> None:
    events.record(kind, operation.booking, nights, details={"step": step}, operation=operation)
