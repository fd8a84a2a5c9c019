"""A catalogue and stays for the tests of prices and rules."""

import datetime as dt
from decimal import Decimal

from reservations.core.stay import Dinner, ParkingClaim, RoomClaim, Stay
from reservations.pricing.catalogue import Catalogue, MenuOffer, OnlineCaps, RateRule, RoomOffer


def march(day):
    """1 March 2027 is a Monday."""
    return dt.date(2027, 3, 1) + dt.timedelta(days=day - 1)


def rule(first, last, **settings):
    return RateRule(first_night=march(first), last_night=march(last), **settings)


def catalogue(price=10000, *, twin=None, dinner=3000, space=500, **overrides):
    fields = {
        "currency": "JPY",
        "room_types": {"twin": RoomOffer(max_guests=4, price=Decimal(price), **(twin or {}))},
        "menus": {"set": MenuOffer(price=Decimal(dinner), sittings=(dt.time(18),))},
        "space_prices": {"standard": Decimal(space)},
        "caps": OnlineCaps(nights=14, rooms=3, cars=2, extra_portions=2),
    }
    return Catalogue(**fields | overrides)


def stay(first=10, leaving=12, *, adults=2, children=(), rooms=1, portions=0, cars=0):
    dates = {"check_in": march(first), "check_out": march(leaving)}
    return Stay(
        **dates,
        rooms=(RoomClaim(code="twin", adults=adults, child_ages=children, **dates),) * rooms,
        dinners=(Dinner(code="set", date=march(first), portions=portions),) if portions else (),
        parking=(ParkingClaim(code="standard", cars=cars, **dates),) if cars else (),
    )
