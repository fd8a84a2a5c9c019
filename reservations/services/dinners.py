"""Takes and gives back dinner portions. The caller holds the hotel's lock."""

from collections import Counter
from collections.abc import Sequence

from reservations.domain.errors import Refused
from reservations.domain.states import Reason, Step
from reservations.domain.stay import Demand, Stay
from reservations.models import Booking, DinnerHold, Menu
from reservations.selectors import availability
from reservations.selectors.catalogue import ids_by_code


def take(booking: Booking, stay: Stay) -> bool:
    """Adds whatever the stay needs beyond what the booking holds. False if that is nothing."""
    hotel, wanted = booking.hotel, stay.portions()
    missing = wanted - availability.held(Step.DINNER, hotel.pk, booking=booking)
    if not missing:
        return False
    if not missing <= availability.left(Step.DINNER, hotel.pk, stay.check_in, stay.check_out):
        raise Refused(Reason.DINNER_SOLD_OUT)
    menus = ids_by_code(Menu, hotel)
    DinnerHold.objects.bulk_create(
        [
            DinnerHold(booking=booking, menu_id=menus[code], night=night, portions=wanted[code, night])
            for code, night in missing
        ],
        update_conflicts=True,
        unique_fields=["menu", "night", "booking"],
        update_fields=["portions"],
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


def holds_all(booking: Booking, stay: Stay) -> bool:
    return stay.portions() <= availability.held(Step.DINNER, booking.hotel_id, booking=booking)
