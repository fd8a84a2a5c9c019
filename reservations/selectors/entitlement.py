"""What a booking may keep, and what other bookings are about to give back."""

import datetime as dt

from django.conf import settings
from django.utils import timezone

from reservations.domain import stored
from reservations.domain.states import HOLDING, Action, Kind, LetterState, Phase, State, Step
from reservations.domain.stay import Demand, Stay, demand
from reservations.models import Booking, DeadLetter, Operation
from reservations.selectors import availability
from reservations.selectors.bookings import running_operation, stay_of


def owed(booking: Booking, step: Step) -> list[Stay]:
    """The stays whose stock the booking keeps: the one it was sold, and one it has reserved for."""
    running = running_operation(booking)
    # An operation that stops short of this step never releases it, so nothing is kept for it in advance.
    reserved = running and running.ledger.filter(step=step, action=Action.RESERVE).exists()
    stays = (_sold(booking, running), _being_taken(running) if reserved else None)
    return [stay for stay in stays if stay]


def may_fit_later(operation: Operation, step: Step, wanted: Stay) -> bool:
    """Whether a request that does not fit now would, were all unsettled stock given back."""
    hotel_id, first, leaving = operation.hotel_id, wanted.check_in, wanted.check_out
    needed = demand(wanted, step) - availability.held(step, hotel_id, booking=operation.booking_id)
    unsettled = _unsettled(operation, step, first, leaving)
    if not unsettled & needed:
        return False
    return needed <= availability.left(step, hotel_id, first, leaving) + unsettled


def _sold(booking: Booking, running: Operation | None) -> Stay | None:
    cancelling = running is not None and running.kind == Kind.CANCEL
    return stay_of(booking) if booking.status in HOLDING and not cancelling else None


def _being_taken(running: Operation | None) -> Stay | None:
    return stored.STAY.load(running.stay) if running and running.phase == Phase.TAKING else None


def _unsettled(asking: Operation, step: Step, first: dt.date, leaving: dt.date) -> Demand:
    """Stock that other bookings hold on these nights, but may soon give back."""
    others = Operation.objects.filter(hotel_id=asking.hotel_id).exclude(booking_id=asking.booking_id)
    soon = timezone.now() + dt.timedelta(seconds=settings.SAGA_STOCK_WAIT_SECONDS)
    letters = DeadLetter.objects.filter(
        operation__in=others, step=step, state=LetterState.RETRYING, next_attempt_at__lte=soon
    )
    in_doubt = {
        *others.filter(state=State.RUNNING).values_list("booking_id", flat=True),
        *letters.values_list("operation__booking", flat=True),
    }
    loose = availability.held(
        step, asking.hotel_id, booking__in=in_doubt, night__gte=first, night__lt=leaving
    )
    sold = Booking.objects.filter(
        pk__in=in_doubt, status__in=HOLDING, check_in__lt=leaving, check_out__gt=first
    )
    for booking in sold if loose else ():
        running = running_operation(booking)
        kept = _certain(booking, running, step)
        # An amendment that is waiting for the asker gives nothing back until the asker has its answer.
        if running and running.waiting and (all_of_it := demand(_sold(booking, running), step)) != kept:
            kept = all_of_it if _waits_for(running, asking) else kept
        loose -= kept
    return loose


def _certain(booking: Booking, running: Operation | None, step: Step) -> Demand:
    """What a booking keeps however its running operation ends."""
    kept, wanted = demand(_sold(booking, running), step), _being_taken(running)
    return kept & demand(wanted, step) if wanted else kept


def _waits_for(waiter: Operation, asking: Operation) -> bool:
    """Whether the waiter needs the asker's stock, itself or by way of others who are waiting."""
    chain = [waiter]
    # Only one that has been sold something, or has taken a step, holds anything to wait for.
    holders = Operation.objects.filter(hotel_id=asking.hotel_id, state=State.RUNNING, waiting=True)
    holders = holders.exclude(kind=Kind.BOOK, ledger=None).exclude(pk=asking.pk)
    for link in chain:
        step, short = _shortfall(link)
        if short & _in_doubt(asking, step):
            return True
        chain += [other for other in holders if other not in chain and short & _in_doubt(other, step)]
    return False


def _shortfall(waiter: Operation) -> tuple[Step, Demand]:
    wanted, passed = stored.STAY.load(waiter.stay), set(waiter.ledger.values_list("step", flat=True))
    step = next(Step(step) for step in waiter.steps if step not in passed)
    held = availability.held(step, waiter.hotel_id, booking=waiter.booking_id)
    left = availability.left(step, waiter.hotel_id, wanted.check_in, wanted.check_out)
    return step, demand(wanted, step) - held - left


def _in_doubt(operation: Operation, step: Step) -> Demand:
    held = availability.held(step, operation.hotel_id, booking=operation.booking_id)
    return held - _certain(operation.booking, operation, step)
