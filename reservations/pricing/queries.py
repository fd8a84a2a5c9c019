"""Queries that load a hotel's prices and conditions, and a booking's price, as plain values."""

import datetime as dt
from collections import defaultdict
from dataclasses import fields
from decimal import Decimal

from reservations.core import stored
from reservations.core.db.prepared import rows_of, together
from reservations.core.money import ZERO
from reservations.core.states import Channel, LineKind
from reservations.inventory.queries import stay_of
from reservations.models import (
    Booking,
    CancellationTier,
    ChildBand,
    Hotel,
    Menu,
    Operation,
    Rate,
    RoomType,
    SharingSupplement,
    SpaceType,
    Tax,
)
from reservations.pricing import cancellation_fees
from reservations.pricing.cancellation_fees import FEE_TIERS, FeeTier
from reservations.pricing.catalogue import (
    Catalogue,
    MenuOffer,
    OnlineCaps,
    RateRule,
    RoomOffer,
    TaxRule,
    TaxTerms,
)
from reservations.pricing.lines import LINES, Line, Quote


def catalogue_for(hotel: Hotel, first: dt.date, leaving: dt.date) -> Catalogue:
    """Load the hotel's catalogue, with the rates for the nights from `first` up to `leaving` only."""
    rates, supplements, room_types, menus, space_types, bands, taxes = together(
        rows_of(Rate, room_type__hotel=hotel, first_night__lt=leaving, last_night__gte=first),
        rows_of(SharingSupplement, room_type__hotel=hotel),
        rows_of(RoomType, "code", "price", "per", "max_guests", hotel=hotel, retired=False),
        rows_of(Menu, "code", "price", "sittings", hotel=hotel, retired=False),
        rows_of(SpaceType, "code", "price", hotel=hotel, retired=False),
        rows_of(ChildBand, hotel=hotel),
        rows_of(Tax, hotel=hotel),
    )
    rules: defaultdict[int, list[RateRule]] = defaultdict(list)
    for rate in rates:
        rules[rate.room_type_id].append(_rate_rule(rate))
    sharing: defaultdict[int, dict[int, Decimal]] = defaultdict(dict)
    for supplement in supplements:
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
            for room_type in room_types
        },
        menus={menu.code: MenuOffer(price=menu.price, sittings=tuple(menu.sittings)) for menu in menus},
        space_prices={kind.code: kind.price for kind in space_types},
        child_bands={band.max_age: band.percent for band in bands},
        taxes=[_tax_rule(tax) for tax in taxes],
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
    """Return the hotel's present cancellation policy, which a new booking copies."""
    tiers = rows_of(CancellationTier, hotel=hotel).rows()
    return [FeeTier(tier.days_before, tier.percent) for tier in tiers]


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


def lines_of(booking: Booking) -> tuple[Line, ...]:
    rows = booking.lines.values(*(field.name for field in fields(Line)))
    return tuple(Line(**{**row, "kind": LineKind(row["kind"])}) for row in rows)


def as_sold(booking: Booking) -> Quote:
    """Return the booking's current stay and price lines."""
    return Quote(stay_of(booking), lines_of(booking))


def as_requested(operation: Operation) -> Quote:
    """Return the stay that a booking or an amendment asked for, at the price it was quoted."""
    return Quote(stored.STAY.load(operation.stay), LINES.load(operation.lines))


def fee_if_cancelled_now(booking: Booking) -> Decimal:
    tiers = FEE_TIERS.load(booking.fee_tiers)
    return cancellation_fees.fee(
        tiers, booking.total, booking.currency, booking.check_in, booking.hotel.today()
    )


def fee_tiers_if_moved(
    booking: Booking, check_in: dt.date, channel: Channel
) -> list[cancellation_fees.FeeTier]:
    """Return the cancellation fee tiers that the booking would have with this arrival date.

    When staff move a stay, a fee that has begun does not carry over.
    """
    tiers = FEE_TIERS.load(booking.fee_tiers)
    if channel == Channel.DESK:
        return tiers
    return cancellation_fees.tiers_after_moving(tiers, booking.check_in, check_in, booking.hotel.today())
