"""The choices in the booking form's lists: what is on sale, and what is left, on its dates."""

import datetime as dt
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext, ngettext

from reservations.core.states import ChargedPer, Step
from reservations.core.stay import RoomClaim
from reservations.inventory.availability import Vacancies
from reservations.inventory.stock import STOCK
from reservations.models import Menu, RoomType, SpaceType
from reservations.pricing.plans import ROOM_ALONE, plans_on_offer
from reservations.pricing.restrictions import MOST_ONLINE
from reservations.web.drafts import EVERYONE
from reservations.web.fields import set_choices, set_range
from reservations.web.stay_form import DinnerForm, ExtraForm, RoomForm, StayForm

# Beyond this many lines of dinner, menus that the guest has not ordered start folded.
MOST_OPEN_LINES = 9


@dataclass(frozen=True)
class MenuLines:
    """One menu's lines of the form, and whether they start unfolded."""

    menu: Menu
    lines: list[DinnerForm]
    is_open: bool


def offer_rooms(form: StayForm, vacant: Vacancies | None) -> None:
    """Fill in each room's choices of type, number of adults, plan and dinner time."""
    types = {one.code: one for one in form.hotel.room_types.in_service()}
    choices = [(code, _label(one, Step.ROOM, vacant)) for code, one in types.items()]
    largest = max((one.max_guests for one in types.values()), default=1)
    for room in form.rooms:
        set_choices(room["type"], choices)
        set_range(room["adults"], 1, largest)
        room.fields["child_ages"].widget.make_room(types.values())
        _offer_plans(form, room, vacant)


def _offer_plans(form: StayForm, room: RoomForm, vacant: Vacancies | None) -> None:
    """Fill in one room's plans and sittings, and take away either field if there is nothing to choose."""
    catalogue, chosen, given = form.catalogue, room["plan"].value() or "", _given(room)
    first, leaving = form.dates or (form.hotel.today(),) * 2
    claim = RoomClaim(
        code=given.get("type", ""),
        check_in=given.get("check_in", first),
        check_out=given.get("check_out", leaving),
        adults=given.get("adults", 1),
        child_ages=given.get("child_ages", ()),
    )
    own = [one.plan for one in form.sold.rooms] if form.sold else []
    offered = plans_on_offer(claim, catalogue, form.draft.get("promotion_code", ""))

    def has_its_dinners(code: str) -> bool:
        menu, portions = catalogue.plan(code).dinner, len(catalogue.paying(claim.ages))
        return not (menu and vacant) or all(
            vacant.nightly[Step.DINNER][menu, night] >= portions for night in claim.nights
        )

    # A browser sends the first choice of a list in which none is chosen, so that must be what none means.
    codes = dict.fromkeys(
        [*([""] if "" in own else []), *own[:1], *filter(has_its_dinners, offered), *own, chosen]
    )
    if "" not in (*own, *offered):
        codes.pop("", None)
    names = {plan.code: plan.local_name for plan in form.plans} | dict.fromkeys(
        ("", ROOM_ALONE), gettext("Room only")
    )
    set_choices(room["plan"], [(code or ROOM_ALONE, names.get(code, code)) for code in codes])
    menu = catalogue.menus.get(catalogue.plan(chosen or next(iter(codes), "")).dinner)
    undecided = [("", gettext("Any time"))] if form.sold and not room["sitting"].value() else []
    set_choices(room["sitting"], undecided + _times(menu.sittings if menu else ()))
    for name, has_choices in (("plan", set(codes) - {"", ROOM_ALONE}), ("sitting", menu and menu.sittings)):
        if not (has_choices or name in room.errors):
            del room.fields[name]


def offer_extras(form: StayForm, included: Collection[str]) -> list[ExtraForm]:
    """Fill in each extra's choices, and return those worth offering beside what the plans include."""
    for line in form.extras:
        if line.extra.per == ChargedPer.GUEST_NIGHT:
            some = [(count, _guests(count)) for count in range(1, _party(form))]
            choices: list[tuple[object, object]] = [(EVERYONE, gettext("For everyone")), *some]
        else:
            one = EVERYONE if line["quantity"].value() == EVERYONE else 1
            choices = [(one, 1), *((count, count) for count in range(2, MOST_ONLINE + 1))]
        set_choices(line["quantity"], [("", gettext("No, thank you")), *choices])
    return [line for line in form.extras if line.is_ordered or line.extra.code not in included]


def offer_parking(form: StayForm, vacant: Vacancies | None) -> list[tuple[SpaceType, bool]]:
    """Fill in each car's choices, and return each type of space with whether it is full."""
    hotel = form.hotel
    may_park = hotel.online_max_cars or any(car["type"].value() for car in form.cars)
    types = list(hotel.space_types.in_service()) if may_park else []
    choices = [(one.code, _label(one, Step.PARKING, vacant)) for one in types]
    for car in form.cars:
        set_choices(car["type"], [("", gettext("No parking")), *choices])
    return [(one, _is_full(one, Step.PARKING, vacant)) for one in types]


def offer_dinners(form: StayForm, vacant: Vacancies | None, *, plan_has_dinner: bool) -> list[MenuLines]:
    """Fill in each dinner's choices of portions and sitting, and return the lines by menu."""
    if vacant and form.dinners:
        _limit_dinners(form, vacant)
    for line in form.dinners:
        none = (0, gettext("No more") if plan_has_dinner else gettext("No dinner"))
        set_choices(
            line["portions"], [none, *((count, _portions(count)) for count in range(1, line.most + 1))]
        )
        undecided = [("", gettext("Any time"))] if line.is_ordered and not line["sitting"].value() else []
        set_choices(line["sitting"], undecided + _times(line.menu.sittings))
    groups = []
    for number, menu in enumerate(form.menus):
        if lines := [line for line in form.dinners if line.menu == menu]:
            in_use = any(line.is_ordered for line in lines)
            fits = not number or len(form.dinners) <= MOST_OPEN_LINES
            groups.append(MenuLines(menu, lines, in_use or (fits and not plan_has_dinner)))
    return groups


def _limit_dinners(form: StayForm, vacant: Vacancies) -> None:
    """Set the most portions that each line may order, with a note where stock or time is short."""
    hotel, catalogue, party = form.hotel, form.catalogue, _party(form)
    own = STOCK[Step.DINNER].held(hotel.pk, booking=form.amending) if form.amending else {}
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


def _given(room: RoomForm) -> dict[str, Any]:
    """Return those of a room's fields that could be read."""
    room.is_valid()
    return room.cleaned_data


def _party(form: StayForm) -> int:
    """Return how many guests the form has, with no more in a room than any can take."""
    most = max((one.max_guests + one.max_infants for one in form.catalogue.room_types.values()), default=1)
    rooms = map(_given, form.rooms)
    return sum(min(most, room.get("adults", 1) + len(room.get("child_ages", ()))) for room in rooms)


def _times(sittings: Iterable[dt.time]) -> list[tuple[str, str]]:
    return [(f"{time:%H:%M}", f"{time:%H:%M}") for time in sittings]


def _guests(count: int) -> str:
    return ngettext("For %(count)s guest", "For %(count)s guests", count) % {"count": count}


def _portions(count: int) -> str:
    return ngettext("%(count)s portion", "%(count)s portions", count) % {"count": count}


def _is_full(offer: RoomType | SpaceType, step: Step, vacant: Vacancies | None) -> bool:
    return vacant is not None and not vacant.whole_stay[step][offer.code]


def _label(offer: RoomType | SpaceType, step: Step, vacant: Vacancies | None) -> str:
    if _is_full(offer, step, vacant):
        # The mark goes first, since a closed menu cuts a long name short.
        return gettext("Full: %(name)s") % {"name": offer.local_name}
    return offer.local_name
