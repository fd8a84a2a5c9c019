"""What a booking may keep."""

from reservations.bookings import entitlement
from reservations.core import stored
from reservations.core.states import HOLDING, Action, OperationKind, Phase, Step
from reservations.core.stay import Stay
from reservations.inventory import awaited_nights
from reservations.inventory.queries import stay_of
from reservations.inventory.room_assignment import services as room_assignment
from reservations.inventory.stock import dinners
from reservations.models import UNIT_KINDS, Booking, Operation


def owed(booking: Booking, step: Step) -> list[Stay]:
    """The stays whose stock the booking keeps: the one it was sold, and one it has reserved for."""
    running = booking.running_operation()
    # An operation that stops short of this step never releases it, so nothing is kept for it in advance.
    reserved = running and running.ledger.filter(step=step, action=Action.RESERVE).exists()
    stays = (_sold(booking, running), _being_taken(running) if reserved else None)
    return [stay for stay in stays if stay]


def _sold(booking: Booking, running: Operation | None) -> Stay | None:
    cancelling = running is not None and running.kind == OperationKind.CANCEL
    return stay_of(booking) if booking.status in HOLDING and not cancelling else None


def _being_taken(running: Operation | None) -> Stay | None:
    return stored.STAY.load(running.stay) if running and running.phase == Phase.TAKING else None


def give_back_surplus(step: Step, booking: Booking) -> bool:
    """Leaves the booking with exactly what it is owed, so it is right however late or often it runs."""
    owed = entitlement.owed(booking, step)
    if step == Step.DINNER:
        return dinners.keep_only(booking, owed)
    gave_back = room_assignment.keep_only(UNIT_KINDS[step], booking, owed)
    awaited_nights.take_freed_nights(UNIT_KINDS[step], booking.hotel_id)
    return gave_back
