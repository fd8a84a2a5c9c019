"""The choices in the booking form's lists: what is on sale, and what is left, on its dates."""

from dataclasses import dataclass

from django.utils.translation import gettext, ngettext

from reservations.core.states import Step
from reservations.inventory.availability import Vacancies
from reservations.inventory.stock import STOCK
from reservations.models import Menu, RoomType, SpaceType
from reservations.pricing.queries import catalogue_for
from reservations.web.fields import set_choices, set_range
from reservations.web.stay_form import DinnerForm, StayForm

# Beyond this many lines of dinner, menus that the guest has not ordered start folded.
MOST_OPEN_LINES = 9


@dataclass(frozen=True)
class MenuLines:
    """One menu's lines of the form, and whether they start unfolded."""

    menu: Menu
    lines: list[DinnerForm]
    is_open: bool


def offer_rooms(form: StayForm, vacant: Vacancies | None) -> None:
    """Fill in each room's choices of type and number of adults."""
    types = {one.code: one for one in form.hotel.room_types.in_service()}
    choices = [(code, _label(one, Step.ROOM, vacant)) for code, one in types.items()]
    largest = max((one.max_guests for one in types.values()), default=1)
    for room in form.rooms:
        set_choices(room["type"], choices)
        set_range(room["adults"], 1, largest)


def offer_parking(form: StayForm, vacant: Vacancies | None) -> list[tuple[SpaceType, bool]]:
    """Fill in each car's choices, and return each type of space with whether it is full."""
    hotel = form.hotel
    may_park = hotel.online_max_cars or any(car["type"].value() for car in form.cars)
    types = list(hotel.space_types.in_service()) if may_park else []
    choices = [(one.code, _label(one, Step.PARKING, vacant)) for one in types]
    for car in form.cars:
        set_choices(car["type"], [("", gettext("No parking")), *choices])
    return [(one, _is_full(one, Step.PARKING, vacant)) for one in types]


def offer_dinners(form: StayForm, vacant: Vacancies | None) -> list[MenuLines]:
    """Fill in each dinner's choices of portions and sitting, and return the lines by menu."""
    if vacant and form.dinners:
        _limit_dinners(form, vacant)
    for line in form.dinners:
        none = (0, gettext("No dinner"))
        set_choices(
            line["portions"], [none, *((count, _portions(count)) for count in range(1, line.most + 1))]
        )
        times = [(f"{time:%H:%M}",) * 2 for time in line.menu.sittings]
        undecided = [("", gettext("Any time"))] if line.is_ordered and not line["sitting"].value() else []
        set_choices(line["sitting"], undecided + times)
    groups = []
    for number, menu in enumerate(form.menus):
        if lines := [line for line in form.dinners if line.menu == menu]:
            in_use = any(line.is_ordered for line in lines)
            groups.append(
                MenuLines(menu, lines, in_use or not number or len(form.dinners) <= MOST_OPEN_LINES)
            )
    return groups


def _limit_dinners(form: StayForm, vacant: Vacancies) -> None:
    """Set the most portions that each line may order, with a note where stock or time is short."""
    hotel = form.hotel
    catalogue = catalogue_for(hotel, vacant.check_in, vacant.check_out)
    own = STOCK[Step.DINNER].held(hotel.pk, booking=form.amending) if form.amending else {}
    rooms = [room.cleaned_data for room in form.rooms if room.is_valid() or room.cleaned_data]
    party = sum(room.get("adults", 1) + len(room.get("child_ages", ())) for room in rooms)
    for line in form.dinners:
        key = line.menu.code, line.evening
        wanted, left = party + hotel.online_extra_portions, vacant.nightly[Step.DINNER][key]
        if catalogue.dinner_is_closed(line.evening, hotel.now()):
            left, line.note = own.get(key, 0), gettext("Orders have closed")
        elif not left:
            line.note = gettext("Sold out")
        elif left < party:
            line.note = ngettext("Only %(count)s left", "Only %(count)s left", left) % {"count": left}
        line.most = min(wanted, left)


def _portions(count: int) -> str:
    return ngettext("%(count)s portion", "%(count)s portions", count) % {"count": count}


def _is_full(offer: RoomType | SpaceType, step: Step, vacant: Vacancies | None) -> bool:
    return vacant is not None and not vacant.whole_stay[step][offer.code]


def _label(offer: RoomType | SpaceType, step: Step, vacant: Vacancies | None) -> str:
    if _is_full(offer, step, vacant):
        return gettext("%(name)s (full on these dates)") % {"name": offer.local_name}
    return offer.local_name
