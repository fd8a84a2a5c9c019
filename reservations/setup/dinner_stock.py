"""Sets how many portions each evening has, and never fewer than are sold."""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db.models import Sum

from reservations.core.errors import Invalid, Problem, gettext_noop
from reservations.events.services import spanning
from reservations.models import DinnerStock, Menu
from reservations.setup import usage
from reservations.setup.editing import Action, SetupEdit, Source, spans
from reservations.setup.protection import listed


def set_portions(edit: SetupEdit, menu: Menu, wanted: Mapping[dt.date, int | None]) -> None:
    """Set these evenings' portions. None gives an evening the menu's usual number again."""
    if not (current := edit.hotel.menus.filter(pk=menu.pk).first()):
        raise Invalid(Problem("", gettext_noop("%(name)s has just been removed."), name=menu.code))
    menu = current
    own = {row.night: row.portions for row in menu.stock.all()}
    sold, today = _sold(menu), edit.hotel.today()
    differing = {night: portions for night, portions in wanted.items() if portions != own.get(night)}
    after = {night: menu.portions if portions is None else portions for night, portions in differing.items()}
    short = {night for night, portions in after.items() if portions < sold.get(night, 0)}
    # A past evening keeps the number that it needs.
    history = {night for night in short if night < today and differing[night] is None}
    _refuse_if_any(menu, short - history, sold)
    changes = {night: portions for night, portions in differing.items() if night not in history}

    from_file = edit.source == Source.FILE
    menu.stock.filter(night__in=[night for night, portions in changes.items() if portions is None]).delete()
    DinnerStock.objects.bulk_create(
        [
            DinnerStock(menu=menu, night=night, portions=portions, from_file=from_file)
            for night, portions in changes.items()
            if portions is not None
        ],
        update_conflicts=True,
        unique_fields=["menu", "night"],
        update_fields=["portions", "from_file"],
    )
    alike: defaultdict[tuple[int, int], list[dt.date]] = defaultdict(list)
    for night in changes:
        alike[own.get(night, menu.portions), after[night]].append(night)
    for (old, new), nights in alike.items():
        name = f"{menu.code} {spans(nights)}"
        edit.note(Action.CHANGED, DinnerStock, name, [("portions", old, new)], spanning(nights))


def back_to_usual(edit: SetupEdit, menu: Menu, evening: dt.date) -> None:
    set_portions(edit, menu, {evening: None})
    if menu.stock.filter(night=evening).exists():
        message = gettext_noop("%(date)s sold more than the usual portions, so it keeps its own number.")
        raise Invalid(Problem("", message, date=evening))


def prepare_for_fewer(menu: Menu, portions: int) -> None:
    """Make ready for a lower usual number: past evenings that sold more keep the old one as their own."""
    own = set(menu.stock.values_list("night", flat=True))
    sold, today = _sold(menu), menu.hotel.today()
    short = {night for night, count in sold.items() if count > portions and night not in own}
    _refuse_if_any(menu, {night for night in short if night >= today}, sold)
    DinnerStock.objects.bulk_create(
        DinnerStock(menu=menu, night=night, portions=menu.portions) for night in short
    )


def _sold(menu: Menu) -> dict[dt.date, int]:
    return dict(menu.holds.values_list("night").annotate(Sum("portions")))


def _refuse_if_any(menu: Menu, short: Collection[dt.date], sold: Mapping[dt.date, int]) -> None:
    if short:
        message = gettext_noop(
            "That would leave %(name)s with fewer portions than are sold on %(evenings)s. "
            "Bookings: %(bookings)s."
        )
        evenings = listed([f"{night} ({sold[night]})" for night in sorted(short)])
        bookings = listed(usage.diners(menu, short))
        raise Invalid(
            Problem("portions", message, name=menu.local_name, evenings=evenings, bookings=bookings)
        )
