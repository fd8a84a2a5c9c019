"""Small hotels and requests, and a saga without Temporal for tests that are about something else."""

import datetime as dt
import uuid
from decimal import Decimal

from reservations.bookings import services as bookings
from reservations.bookings.queries import latest_operation
from reservations.bookings.saga.in_process import run_saga
from reservations.core.callers import Caller
from reservations.core.states import STOCK_STEPS, Channel
from reservations.core.stay import Dinner, Guest, ParkingClaim, RoomClaim, Stay
from reservations.inventory.stock import STOCK
from reservations.models import Hotel, Menu, Room, RoomType, Space, SpaceType

GUEST = Guest(name="Aiko Sato", email="aiko@example.com")
FIRST_DAY = dt.datetime.now(dt.UTC).date() + dt.timedelta(days=30)


def day(offset):
    """Day 0 is a month ahead, which is the future in every time zone."""
    return FIRST_DAY + dt.timedelta(days=offset)


def make_hotel(rooms=2, portions=4, spaces=1, **columns):
    """`twin` rooms R1… at 10,000, the `set` dinner at 3,000 and `standard` spaces P1… at 500."""
    slug = columns.pop("slug", f"inn-{uuid.uuid4().hex[:8]}")
    defaults = {"name": "Seaside Inn", "time_zone": "Asia/Tokyo", "currency": "JPY"}
    hotel = Hotel.objects.create(slug=slug, **defaults | columns)
    twin = RoomType.objects.create(hotel=hotel, code="twin", name="Twin", max_guests=3, price=Decimal(10000))
    Room.objects.bulk_create(Room(hotel=hotel, type=twin, name=f"R{n + 1}") for n in range(rooms))
    Menu.objects.create(hotel=hotel, code="set", name="Set dinner", price=Decimal(3000), portions=portions)
    standard = SpaceType.objects.create(hotel=hotel, code="standard", name="Standard", price=Decimal(500))
    Space.objects.bulk_create(Space(hotel=hotel, type=standard, name=f"P{n + 1}") for n in range(spaces))
    return hotel


def stay(first=0, leaving=2, *, rooms=1, portions=0, cars=0, adults=2, room=""):
    """Dinner is on the first evening only."""
    dates = {"check_in": day(first), "check_out": day(leaving)}
    return Stay(
        **dates,
        rooms=(RoomClaim(code="twin", adults=adults, unit=room, **dates),) * rooms,
        dinners=(Dinner(code="set", date=day(first), portions=portions),) if portions else (),
        parking=(ParkingClaim(code="standard", cars=cars, **dates),) if cars else (),
    )


def caller(channel=Channel.API, key=None, user=None):
    return Caller(channel, key or uuid.uuid4().hex, user)


def request_booking(hotel, wanted=None, *, guest=GUEST, channel=Channel.API, **options):
    """Stores the request, and returns its operation, still running."""
    return latest_operation(bookings.book(hotel, guest, wanted or stay(), caller(channel), **options))


def request_amendment(booking, wanted, *, guest=GUEST, channel=Channel.API, **options):
    return latest_operation(bookings.amend(booking, guest, wanted, caller(channel), **options))


def request_cancellation(booking, *, channel=Channel.API, **options):
    return latest_operation(bookings.cancel(booking, caller(channel), **options))


def book(hotel, wanted=None, **options):
    return run_saga(request_booking(hotel, wanted, **options))


def amend(booking, wanted, **options):
    return run_saga(request_amendment(booking, wanted, **options))


def cancel(booking, **options):
    return run_saga(request_cancellation(booking, **options))


def left(hotel, first=0, leaving=2):
    """(rooms, portions, spaces) left on each night."""
    stocks = [STOCK[step].left(hotel.pk, day(first), day(leaving)) for step in STOCK_STEPS]
    codes = ("twin", "set", "standard")
    return [
        tuple(stock[code, day(night)] for stock, code in zip(stocks, codes, strict=True))
        for night in range(first, leaving)
    ]


def ledger_of(operation):
    return [str(row) for row in operation.ledger.all()]
