"""Dead letters: releases that keep failing are retried slowly, then left for a person, never dropped."""

import datetime as dt
import logging
from uuid import UUID

from django.contrib.auth.models import User
from django.utils import timezone

from reservations.bookings.saga import ledger, outcomes
from reservations.bookings.saga import services as saga
from reservations.bookings.saga.queries import operation_locked
from reservations.core.background import retries
from reservations.core.background.notify import DEAD_LETTERS, announce
from reservations.core.db import locks
from reservations.core.errors import Invalid, Problem, gettext_noop, raise_if_any
from reservations.core.states import Action, DeadLetterState, OperationKind, OperationState, Reason, Step
from reservations.core.text import text_problems
from reservations.events import services as events
from reservations.models import DeadLetter, EventKind, Operation

logger = logging.getLogger(__name__)
MAX_NOTE_LENGTH = 1000


def take_over(operation_id: UUID | str, step: Step, error: str) -> dt.timedelta | None:
    """Open the step's letter if it needs one. Return the wait before its next try, or None for no try."""
    with operation_locked(operation_id) as operation:
        letter = _letter_if_needed(operation, step)
        if letter is None:
            return None
        if error and not letter.error:
            letter.error = error[:100]
            letter.save(update_fields=["error"])
        return _wait(letter)


def open_letter(operation: Operation, step: Step) -> DeadLetter:
    """Return the step's letter, opening it and logging that if it is new. Hold the hotel's lock."""
    letter, created = DeadLetter.objects.get_or_create(
        operation=operation, step=step, defaults={"next_attempt_at": timezone.now() + retries.FIRST_DELAY}
    )
    if created:
        logger.error(
            "Booking %s could not give back its %s; retrying slowly",
            operation.booking.reference,
            step,
            extra={"booking": operation.booking.reference},
        )
        _log(EventKind.DEAD_LETTER_OPENED, operation, letter)
    return letter


def record_failure(operation_id: UUID | str, step: Step, error: str) -> dt.timedelta | None:
    """Count a failed retry. Return the wait before the next, or None once the letter waits for a person."""
    with operation_locked(operation_id) as operation:
        letter = _letter_if_needed(operation, step)
        if letter is None:
            return None
        if letter.state == DeadLetterState.RETRYING:
            now = timezone.now()
            letter.attempts += 1
            letter.error = error[:100]
            delay = retries.next_delay(letter.attempts, now - letter.created_at)
            letter.next_attempt_at = None if delay is None else now + delay
            letter.state = DeadLetterState.WAITING if delay is None else DeadLetterState.RETRYING
            letter.save(update_fields=["attempts", "error", "next_attempt_at", "state"])
            if delay is None:
                _log(EventKind.DEAD_LETTER_WAITING, operation, letter)
        return _wait(letter)


def retry_now(letter: DeadLetter) -> None:
    with locks.hotel_locked(letter.operation.hotel_id):
        still_open = DeadLetter.objects.filter(pk=letter.pk).open()
        still_open.update(state=DeadLetterState.RETRYING, next_attempt_at=timezone.now(), signal_due=True)
        announce(DEAD_LETTERS)


def settle_by_hand(letter: DeadLetter, user: User, note: str) -> None:
    """Give the stock back here and now, with no need of a worker."""
    note = note.strip()
    raise_if_any(text_problems("note", note, MAX_NOTE_LENGTH, multiline=True))
    if not note:
        raise Invalid(Problem("note", gettext_noop("Say what you checked or did.")))
    with locks.hotel_locked(letter.operation.hotel_id):
        still_open = DeadLetter.objects.filter(pk=letter.pk).open()
        if still_open.update(resolved_by=user, note=note, signal_due=True):
            saga.release(letter.operation.uuid, Step(letter.step))
            announce(DEAD_LETTERS)


def _letter_if_needed(operation: Operation, step: Step) -> DeadLetter | None:
    confirmed = operation.kind == OperationKind.BOOK and operation.state == OperationState.SUCCEEDED
    if confirmed or ledger.recorded(operation, step, Action.RELEASE):
        return None
    # No release may have got through, and a late confirm must not sell what the letter is to give back.
    outcomes.begin_undoing(operation, Reason.SYSTEM_ERROR)
    return open_letter(operation, step)


def _wait(letter: DeadLetter) -> dt.timedelta | None:
    if letter.next_attempt_at is None:
        return None
    return max(dt.timedelta(0), letter.next_attempt_at - timezone.now())


def _log(kind: EventKind, operation: Operation, letter: DeadLetter) -> None:
    events.record(kind, operation.booking, details={"letter": letter.pk}, operation=operation)
