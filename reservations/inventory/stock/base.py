"""The three kinds of stock behind one set of verbs. The caller holds the hotel's lock."""

from collections import Counter

from reservations.core.states import HOLDING, Step
from reservations.core.stay import Stay
from reservations.inventory.queries import holdings
from reservations.inventory.room_assignment import amendments
from reservations.inventory.room_assignment import services as room_assignment
from reservations.inventory.stock import dinners
from reservations.models import UNIT_KINDS, Booking


def take(step: Step, booking: Booking, stay: Stay) -> bool:
    """False if the booking needs no more. Raises Refused with nothing taken."""
    if step == Step.DINNER:
        return dinners.take(booking, stay)
    take_units = amendments.take_difference if booking.status in HOLDING else room_assignment.take
    return take_units(UNIT_KINDS[step], booking, stay)


def holds_all(booking: Booking, stay: Stay) -> bool:
    needed = {step: Counter(room_assignment.slot_nights(kind, [stay])) for step, kind in UNIT_KINDS.items()}
    held = holdings(booking)
    return stay.portions() <= held[Step.DINNER] and all(needed[step] <= held[step] for step in needed)
