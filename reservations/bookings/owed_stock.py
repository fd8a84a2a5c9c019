"""Works out what stock a booking may keep, and gives back the rest."""

import datetime as dt

from reservations.core.states import HOLDING, Action, OperationKind, Phase, Step
from reservations.core.stay import Stay
from reservations.inventory.queries import stay_of
from reservations.inventory.stock import Stock
from reservations.models import Booking


def owed(booking: Booking, step: Step) -> list[Stay]:
    """Return the stays whose stock the booking keeps: the one it was sold, and one it has reserved for."""
    running, stays = booking.running_operation(), []
    if booking.status in HOLDING and not (running and running.kind == OperationKind.CANCEL):
        stays.append(stay_of(booking))
    # An operation that stops short of this step never releases it, so nothing is kept for it in advance.
    if (
        running
        and running.phase == Phase.TAKING
        and running.ledger.filter(step=step, action=Action.RESERVE).exists()
    ):
        stays.append(running.requested_stay)
    return stays


def give_back_surplus(stock: Stock, booking: Booking) -> set[dt.date]:
    """Leave the booking with exactly what it is owed, and return the nights that came free.

    It does not subtract, so it is right however late or often it runs. The caller holds the hotel's lock.
    """
    return stock.keep_only(booking, owed(booking, stock.step))
