"""What a booking may keep."""

from reservations.bookings.queries import running_operation, stay_of
from reservations.core import stored
from reservations.core.states import HOLDING, STOCK_STEPS, Action, Kind, Phase, Step
from reservations.core.stay import Demand, Stay, demand
from reservations.inventory import availability
from reservations.models import Booking, Operation


def owed(booking: Booking, step: Step) -> list[Stay]:
    """The stays whose stock the booking keeps: the one it was sold, and one it has reserved for."""
    running = running_operation(booking)
    # An operation that stops short of this step never releases it, so nothing is kept for it in advance.
    reserved = running and running.ledger.filter(step=step, action=Action.RESERVE).exists()
    stays = (_sold(booking, running), _being_taken(running) if reserved else None)
    return [stay for stay in stays if stay]


def at_hand(booking: Booking) -> dict[Step, Demand]:
    """What a change need not take from stock. An upgraded room counts as its own type and as the one sold."""
    stay = stay_of(booking)
    return {
        step: availability.held(step, booking.hotel_id, booking=booking) | demand(stay, step)
        for step in STOCK_STEPS
    }


def _sold(booking: Booking, running: Operation | None) -> Stay | None:
    cancelling = running is not None and running.kind == Kind.CANCEL
    return stay_of(booking) if booking.status in HOLDING and not cancelling else None


def _being_taken(running: Operation | None) -> Stay | None:
    return stored.STAY.load(running.stay) if running and running.phase == Phase.TAKING else None
