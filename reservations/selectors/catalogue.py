"""A hotel's prices and conditions, as the domain wants them."""

import datetime as dt
from collections import defaultdict
from decimal import Decimal
from typing import Any

from django.db.models import Model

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
from reservations.models import (
    CancellationTier,
    ChildBand,
    Hotel,
    Menu,
    Rate,
    RoomType,
    SharingSupplement,
    SpaceType,
    Tax,
)
from reservations.selectors.prepared import columns_of, prepared


def catalogue_for(hotel: Hotel, first: dt.date, leaving: dt.date) -> Catalogue:
    """Good for the nights from `first` up to `leaving`."""
    rules: defaultdict[int, list[RateRule]] = defaultdict(list)
    for rate in _rows(Rate, room_type__hotel=hotel, first_night__lt=leaving, last_night__gte=first):
        rules[rate.room_type_id].append(_rate_rule(rate))
    sharing: defaultdict[int, dict[int, Decimal]] = defaultdict(dict)
    for supplement in _rows(SharingSupplement, room_type__hotel=hotel):
        sharing[supplement.room_type_id][supplement.guests] = supplement.amount
    return Catalogue(
        currency=hotel.currency,
        room_types={
            room_type.code: RoomOffer(
                max_guests=room_type.max_guests,
                price=room_type.price,
                per_person=room_type.per == "person",
                sharing=sharing[room_type.id],
                rules=rules[room_type.id],
            )
            for room_type in _rows(RoomType, hotel=hotel, retired=False)
        },
        menus={
            menu.code: MenuOffer(price=menu.price, sittings=tuple(menu.sittings))
            for menu in _rows(Menu, hotel=hotel, retired=False)
        },
        space_prices={kind.code: kind.price for kind in _rows(SpaceType, hotel=hotel, retired=False)},
        child_bands={band.max_age: band.percent for band in _rows(ChildBand, hotel=hotel)},
        taxes=[_tax_rule(tax) for tax in _rows(Tax, hotel=hotel)],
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
    return [FeeTier(tier.days_before, tier.percent) for tier in _rows(CancellationTier, hotel=hotel)]


def ids_by_code(offers: type[Model], hotel: Hotel) -> dict[str, int]:
    """Of a hotel's room types, menus or parking types, retired or not."""
    return {offer.code: offer.id for offer in _rows(offers, hotel=hotel)}


@prepared
def _rows(model: type[Model], **filters: Any) -> Any:
    """Each row has the model's columns as attributes."""
    return model._default_manager.filter(**filters).values_list(*columns_of(model))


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
