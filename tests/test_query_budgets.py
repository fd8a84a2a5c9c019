"""Every page has a most that it may ask of the database, and asks no more when the hotel is busier."""

import uuid
from decimal import Decimal

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from reservations.api import urls as api_urls
from reservations.core.stay import Guest
from reservations.folio import services as folio
from reservations.imports import uploads
from reservations.models import Rate, RoomPhoto
from reservations.models.folio import FolioEntryKind, UsualMethod
from reservations.staff import api_keys
from reservations.staff.roles import Role
from reservations.web import urls as guest_urls
from tests.admin.addresses import addresses, furnished, paid_online, variants
from tests.admin.desk import at, clerk, move
from tests.admin.staff import in_role
from tests.builders import book, day, stay

pytestmark = pytest.mark.django_db

# For a page that is not listed.
USUAL = 15
BUDGETS = {
    "admin:index": 55,
    "admin:reservations_booking_changelist": 9,
    "admin:reservations_booking_change": 34,
    "admin:kitchen_list": 20,
    "admin:reservations_booking_add": 22,
    "admin:parking_list": 19,
    "admin:housekeeping_list": 16,
    "admin:room_status": 20,
    "admin:staff_member": 18,
    "admin:booking_amend": 37,
    "admin:room_chart": 21,
    "admin:rates_calendar": 24,
    "admin:export_bookings": 17,
    "admin:booking_import": 20,
    "admin:import_problems": 17,
    "guest:hotel": 12,
    "guest:book": 18,
    "guest:review": 17,
    "guest:booking": 14,
    "guest:change": 31,
    "api:read_availability": 6,
    "api:list_bookings": 4,
    "api:read_booking": 3,
}


def make_busier(hotel):
    """More of everything that a page lists."""
    room_type, menu, space_type = hotel.room_types.get(), hotel.menus.get(), hotel.space_types.get()
    hotel.menus.update(portions=100)
    for number in range(4):
        name, numbered = f"more{number}", {"name": f"more{number}", "code": f"more{number}", "price": 1}
        hotel.rooms.create(type=room_type, name=name)
        hotel.spaces.create(type=space_type, name=name)
        hotel.menus.create(portions=1, **numbered)
        booking = book(hotel, stay(portions=2, cars=1), guest=Guest(name=name, email=f"{name}@example.com"))
        folio.record_entry(booking, FolioEntryKind.PAYMENT, Decimal(1), clerk(), method=UsualMethod.CASH)
        paid_online(hotel.bookings.first(), f"pi_{name}")
        if number % 2:
            move(booking, "check_in")
        Rate.objects.create(room_type=room_type, first_night=day(0), last_night=day(number), price=1)
        RoomPhoto.objects.create(room_type=room_type, image=f"rooms/{name}.jpg")
        menu.stock.create(night=day(10 + number), portions=9)
        hotel.taxes.create(name=name, percent=1)
        hotel.child_bands.create(max_age=10 + number, percent=50)
        hotel.cancellation_tiers.create(days_before=2 + number, percent=10)
        api_keys.issue(hotel, name)
        hotel.webhooks.first().deliveries.create(type=name, body="{}")
        hotel.webhooks.create(booking_events=True, payment_events=True, after_event=0, has_given_up=True)
        uploads.receive(hotel, in_role(Role.FRONT_DESK, hotel, username=name).user, f"{name}.csv", b"name")


def pages(hotel):
    """Yields a name and a request for each."""
    staff, guest = in_role(Role.OWNER, hotel), Client()
    for name, route, parameters in addresses():
        address, _ = next(variants(name, route, parameters, hotel, None))
        yield f"admin:{name}", lambda address=address: staff.get(address)

    booking = book(hotel, stay(6, 8, portions=2, cars=1))
    nights = {"check_in": day(6), "check_out": day(8)}
    draft = nights | {"room0-type": "twin", "room0-adults": 2, "name": "Aiko", "email": "aiko@example.com"}
    values = {
        "slug": hotel.slug,
        "token": booking.token,
        "name": "none.jpg",
        "operation": uuid.uuid4(),
        "id": "none",
        "provider": "stripe",
        "colour": "1f6f8b",
    }
    for pattern in guest_urls.urlpatterns:
        own = {"token": hotel.payments.open().get().token} if pattern.name in ("pay", "paid") else {}
        address = reverse(f"guest:{pattern.name}", args=map((values | own).get, pattern.pattern.converters))
        yield f"guest:{pattern.name}", lambda address=address: guest.get(address, draft)
    yield "guest:review", lambda: guest.post(reverse("guest:book", args=[hotel.slug]), draft)

    program = Client(headers={"Authorization": f"Bearer {api_keys.issue(hotel, 'budget')[1]}"})
    for name, arguments, query in (
        ("read_availability", [], {"from": day(0), "to": day(30)}),
        ("list_bookings", [], {}),
        ("read_booking", [booking.reference], {}),
    ):
        address = reverse(f"{api_urls.api.urls_namespace}:{name}", args=[hotel.slug, *arguments])
        yield f"api:{name}", lambda address=address, query=query: program.get(address, query)


def queries_of(request):
    # The first time also fills the caches.
    request()
    with CaptureQueriesContext(connection) as queries:
        response = request()
        response.getvalue()
    return len(queries) if response.status_code == 200 else 0


def test_every_page_keeps_to_its_budget_however_busy_the_hotel():
    with at(0):
        hotel = furnished("ours")
        # So that the form's dates are not full in either count, which takes another way.
        hotel.spaces.create(type=hotel.space_types.get(), name="spare")
        requests = dict(pages(hotel))
        quiet = {name: queries_of(request) for name, request in requests.items()}
        make_busier(hotel)
        busy = {name: queries_of(request) for name, request in requests.items()}
    assert not {name: count for name, count in busy.items() if count > BUDGETS.get(name, USUAL)}
    assert not {name: (quiet[name], count) for name, count in busy.items() if count > quiet[name]}
    assert all(busy[name] for name in BUDGETS)
