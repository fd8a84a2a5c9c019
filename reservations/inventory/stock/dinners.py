"""Takes and gives back dinner portions. The caller holds the hotel's lock."""

from collections import Counter
from collections.abc import Sequence

from reservations.core.errors import Refused
from reservations.core.states import BookingStatus, Reason, Step
from reservations.core.stay import Demand, Stay
from reservations.inventory import availability
from reservations.models import Booking, DinnerHold, Menu
from reservations.pricing.queries import ids_by_code


def take(booking: Booking, stay: Stay) -> bool:
    """Adds whatever the stay needs beyond what the booking holds. False if that is nothing."""
    hotel, wanted = booking.hotel, stay.portions()
    # A new booking takes each step once, so it has nothing yet.
    is_new = booking.status == BookingStatus.PENDING
    held = Counter() if is_new else availability.held(Step.DINNER, hotel.pk, booking=booking)
    missing = wanted - held
    if not missing:
        return False
    if not missing <= availability.left(Step.DINNER, hotel.pk, stay.check_in, stay.check_out):
        raise Refused(Reason.DINNER_SOLD_OUT)
    (menus,) = ids_by_code(hotel, Menu)
    for code, night in missing.keys() & held.keys():
        booking.dinner_holds.filter(menu=menus[code], night=night).delete()
    DinnerHold.objects.bulk_create(
        DinnerHold(booking=booking, menu_id=menus[code], night=night, portions=wanted[code, night])
        for code, night in missing
    )
    return True


def keep_only(booking: Booking, stays: Sequence[Stay]) -> bool:
    """Gives back all that none of the stays needs. False if that is nothing."""
    needed: Demand = Counter()
    for stay in stays:
        needed |= stay.portions()
    holds = booking.dinner_holds.select_related("menu")
    surplus = [hold for hold in holds if hold.portions > needed[hold.menu.code, hold.night]]
    for hold in surplus:
        hold.portions = needed[hold.menu.code, hold.night]
    DinnerHold.objects.filter(pk__in=[hold.pk for hold in surplus if not hold.portions]).delete()
    DinnerHold.objects.bulk_update([hold for hold in surplus if hold.portions], ["portions"])
    return bool(surplus)
