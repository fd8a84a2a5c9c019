"""A hotel's prices and conditions, as the domain wants them."""

import datetime as dt
from collections import defaultdict
from decimal import Decimal

from reservations.domain.cancellation import FeeTier
from reservations.domain.catalogue import (
    Catalogue,
    MenuOffer,
    OnlineCaps,
    RateRule,
    RoomOffer,
    TaxRule,
    TaxTerms,
)
from reservations.domain.money import ZERO
from reservations.models import Hotel, Rate, SharingSupplement, Tax


def catalogue_for(hotel: Hotel, first: dt.date, leaving: dt.date) -> Catalogue:
    """Good for the nights from `first` up to `leaving`."""
    rules: defaultdict[int, list[RateRule]] = defaultdict(list)
    for rate in Rate.objects.filter(room_type__hotel=hotel, first_night__lt=leaving, last_night__gte=first):
        rules[rate.room_type_id].append(_rate_rule(rate))
    sharing: defaultdict[int, dict[int, Decimal]] = defaultdict(dict)
    for supplement in SharingSupplement.objects.filter(room_type__hotel=hotel):
        sharing[supplement.room_type_id][supplement.guests] = supplement.amount
    return Catalogue(
        currency=hotel.currency,
        room_types={
            room_type.code: RoomOffer(
                max_guests=room_type.max_guests,
                price=room_type.price,
                per_person=room_type.per == "person",
                sharing=sharing[room_type.pk],
                rules=rules[room_type.pk],
            )
            for room_type in hotel.room_types.filter(retired=False)
        },
        menus={
            menu.code: MenuOffer(price=menu.price, sittings=tuple(menu.sittings))
            for menu in hotel.menus.filter(retired=False)
        },
        space_prices=dict(hotel.space_types.filter(retired=False).values_list("code", "price")),
        child_bands=dict(hotel.child_bands.values_list("max_age", "percent")),
        taxes=[_tax_rule(tax) for tax in hotel.taxes.all()],
        dinner_cutoff=hotel.dinner_cutoff,
        dinner_cutoff_days=hotel.dinner_cutoff_days,
        caps=OnlineCaps(
            nights=hotel.online_max_nights,
            rooms=hotel.online_max_rooms,
            cars=hotel.online_max_cars,
            extra_portions=hotel.online_extra_portions,
        ),
    )


def current_fee_tiers(hotel: Hotel) -> list[FeeTier]:
    return [FeeTier(tier.days_before, tier.percent) for tier in hotel.cancellation_tiers.all()]


def _rate_rule(rate: Rate) -> RateRule:
    return RateRule(
        first_night=rate.first_night,
        last_night=rate.last_night,
        weekdays=tuple(rate.weekdays),
        price=rate.price,
        min_nights=rate.min_nights,
        closed_to_arrival=rate.closed_to_arrival,
        stop_sell=rate.stop_sell,
    )


def _tax_rule(tax: Tax) -> TaxRule:
    return TaxRule(
        terms=TaxTerms(
            name=tax.name,
            percent=tax.percent,
            per_adult_night=tax.per_adult_night or ZERO,
            included=tax.included,
        ),
        first_night=tax.first_night or dt.date.min,
        last_night=tax.last_night or dt.date.max,
    )
