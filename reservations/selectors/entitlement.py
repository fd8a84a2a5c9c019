"""What a booking may keep, and what other bookings are about to give back."""

import datetime as dt
from collections import Counter

from reservations.domain import stored
from reservations.domain.states import HOLDING, Kind, LetterState, Phase, State, Step
from reservations.domain.stay import Demand, Stay, demand
from reservations.models import Booking, DeadLetter, Operation
from reservations.selectors import availability
from reservations.selectors.bookings import running_operation, stay_of


def owed(booking: Booking) -> list[Stay]:
    """The stays whose stock the booking keeps: the one it was sold, and one it is still taking."""
    running = running_operation(booking)
    return [stay for stay in (_sold(booking, running), _being_taken(running)) if stay]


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
    """Stock that other bookings hold on these nights, but may not keep."""
    others = Operation.objects.filter(hotel_id=asking.hotel_id).exclude(booking_id=asking.booking_id)
    running = others.filter(state=State.RUNNING)
    letters = DeadLetter.objects.filter(operation__in=others, step=step).exclude(state=LetterState.RESOLVED)
    in_doubt = {
        *running.values_list("booking_id", flat=True),
        *letters.values_list("operation__booking", flat=True),
    }
    loose = availability.held(
        step, asking.hotel_id, booking__in=in_doubt, night__gte=first, night__lt=leaving
    )
    certain: Demand = Counter()
    for booking in Booking.objects.filter(pk__in=in_doubt, status__in=HOLDING):
        certain += _certain(booking, step)
    return loose - certain


def _certain(booking: Booking, step: Step) -> Demand:
    """What a booking keeps however its running operation ends."""
    running = running_operation(booking)
    kept = demand(_sold(booking, running), step)
    # An amendment that is itself waiting promises nothing, or two could wait for each other.
    if running and not running.waiting and (wanted := _being_taken(running)):
        kept &= demand(wanted, step)
    return kept
