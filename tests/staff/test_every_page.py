"""Every address of the admin, for each role, with the hotel's own rows and another hotel's."""

import itertools
import re
import uuid
from decimal import Decimal

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from reservations.admin.access import path_to_hotel, within
from reservations.domain.accounts import EntryKind, Method
from reservations.domain.roles import Role
from reservations.domain.states import Step
from reservations.domain.stay import Guest
from reservations.models import ROOMS, Booking, Rate, Room
from reservations.services import accounts, api_keys, blocks, settling, steps
from reservations.services.importing import uploads
from reservations.services.setup import journal
from tests.admin.desk import at, clerk, move
from tests.admin.staff import in_role
from tests.builders import book, day, make_hotel, request_booking, stay

pytestmark = pytest.mark.django_db

# A page that is not listed here must be the owner's alone.
ANYONE = {
    "index",
    "app_list",
    "switch_hotel",
    "two_step",
    "password_change",
    "password_change_done",
    "jsi18n",
}
KITCHEN = {"kitchen_list"}
DESK = KITCHEN | {
    "parking_list",
    "housekeeping_list",
    "room_chart",
    "parking_chart",
    "move_stay",
    "take_out_of_order",
    "block",
    "rates_calendar",
    "reservations_booking_changelist",
    "reservations_booking_change",
    "reservations_booking_add",
    "booking_amend",
    "booking_movement",
    "booking_undo",
    "booking_cancel",
    "booking_guest",
    "booking_waive_fee",
    "booking_entry",
    "booking_reverse",
    "receipt",
    "receipt_issue",
    "export_bookings",
    "letter_retry",
    "letter_settle",
    "error_dismiss",
    "lookalike_dismiss",
    "retry_mail",
    "retry_all_mail",
    "dismiss_mail",
    "resend_confirmation",
    "reservations_mail_changelist",
    "reservations_mail_change",
    "reservations_mail_history",
    "reservations_rate_changelist",
    "reservations_rate_change",
    "reservations_rate_history",
}
NO_ROLE = {
    *(
        f"reservations_{model}_{view}"
        for model in ("hotel", "mail", "setupchange")
        for view in ("add", "delete")
    ),
}
PUBLIC = {"login", "logout", "language"}
# Said of the other hotel in every name, and in no page of ours.
THEIRS = "zyzzy"


def furnished(word):
    """A hotel with a row of every kind, and the values that its addresses take."""
    hotel = make_hotel(rooms=4, name=f"{word} inn", slug=word)
    hotel.rooms.create(type=hotel.room_types.get(), name=f"{word} room")
    for rows in (hotel.room_types, hotel.menus, hotel.space_types, hotel.spaces):
        rows.update(name=f"{word} offer")
    member = in_role(Role.FRONT_DESK, hotel, username=f"{word}-clerk").user
    guest = Guest(name=f"{word} guest", email=f"{word}@example.com", phone="090-5550-1234", notes="Owes us")
    booking = move(book(hotel, stay(portions=2, cars=1), guest=guest), "check_in")
    entry = accounts.record(booking, EntryKind.PAYMENT, Decimal(900), clerk(), method=Method.CASH, note=word)
    receipt = accounts.issue_receipt(booking, word, "en", clerk())
    stuck = request_booking(hotel, stay(0, 1), guest=guest)
    steps.reserve(stuck.uuid, Step.ROOM)
    settling.settle(stuck.uuid)
    blocks.take_out(blocks.Repairs(ROOMS, hotel.rooms.last(), day(3), day(4), word), member, word)
    Rate.objects.create(room_type=hotel.room_types.get(), first_night=day(0), last_night=day(9), price=1)
    hotel.menus.get().stock.create(night=day(5), portions=9)
    hotel.taxes.create(name=word, percent=10)
    hotel.child_bands.create(max_age=5, percent=50)
    hotel.cancellation_tiers.create(days_before=1, percent=50)
    hotel.mail.update(attempts=1, state="waiting", error=word)
    with journal.editing(hotel, journal.Source.ADMIN, member) as history:
        history.note(journal.Action.ADDED, Room, word)
    for model in admin.site._registry:
        LogEntry.objects.log_actions(member.pk, within(model.objects.all(), hotel), CHANGE, word)
    api_keys.issue(hotel, word)
    hotel.pks = {
        "reservations/booking/": booking.pk,
        "attention/bookings/": booking.pk,
        "mail/confirmation/": booking.pk,
        "mail/": booking.mail.first().pk,
        "attention/letters/": stuck.dead_letters.get().pk,
        "chart/blocks/": hotel.blocks.get().pk,
        "api-keys/": hotel.api_keys.get().pk,
        "imports/": uploads.receive(hotel, member, f"{word}.csv", f"name\n{word}".encode()).pk,
        "staff/": member.pk,
    }
    hotel.others = {
        "booking_id": booking.pk,
        "event": booking.events.get().pk,
        "entry": entry.pk,
        "operation": booking.operations.get().pk,
    }
    hotel.receipt = receipt.number
    return hotel


def addresses(patterns=None, route=""):
    if patterns is None:
        patterns = get_resolver().namespace_dict["admin"][1].url_patterns
    for each in patterns:
        if isinstance(each, URLResolver):
            yield from addresses(each.url_patterns, route + str(each.pattern))
        elif each.name and each.name not in PUBLIC:
            yield each.name, route + str(each.pattern), list(each.pattern.regex.groupindex)


def row_of(hotel, name, route, parameter):
    """Fails for a new kind of address, until `furnished` has a row for it."""
    if parameter == "pk":
        return hotel.pks[route.partition("<")[0]]
    if parameter == "object_id":
        model = Booking if name == "view_on_site" else apps.get_model(*name.split("_")[:2])
        return within(model.objects.all(), hotel).first().pk
    return hotel.others[parameter]


def variants(name, route, parameters, ours, theirs):
    """Yields each address, and whether it names any row of theirs."""
    names = {"booking_movement": ["check_out"], "booking_entry": ["payment"]}
    words = {
        "name": names.get(name, ["unlock", "lost-phone", "remove"]),
        "step": ["room", "parking"],
        "extension": ["csv"],
        "slot": [1],
        "number": [ours.receipt],
        "app_label": ["reservations"],
        "content_type_id": [ContentType.objects.get_for_model(Booking).pk],
    }
    choices = [
        [(word, False) for word in words[parameter]]
        if parameter in words
        else [(row_of(hotel, name, route, parameter), hotel is theirs) for hotel in (ours, theirs)]
        for parameter in parameters
    ]
    for chosen in itertools.product(*choices):
        values = {parameter: value for parameter, (value, _) in zip(parameters, chosen, strict=True)}
        yield reverse(f"admin:{name}", kwargs=values), any(foreign for _, foreign in chosen)


def reaching_for(theirs, name):
    """Form values that name the other hotel's rows wherever a form takes one."""
    room_type, menu = theirs.room_types.get().pk, theirs.menus.get().pk
    nights = {"first_night": day(6), "last_night": day(7), "price": 7}
    listed = name.endswith("_changelist") and name != "reservations_booking_changelist"
    return {
        **nights,
        **{f"rooms-{key}": value for key, value in (nights | {"offers": room_type}).items()},
        "form": "rooms",
        "key": uuid.uuid4(),
        "version": 2,
        "post": "yes",
        "note": "x",
        "name": "x",
        "room_type": room_type,
        "type": room_type,
        "menu": menu,
        "night": day(6),
        "portions": 1,
        "unit": theirs.rooms.first().pk,
        "first": day(6),
        "do": "swap",
        "seen": 1,
        "priority": 0,
        "hotel": theirs.pk,
        "hotels": theirs.pk,
        "role": Role.OWNER,
        "username": "x",
        "new_password": "a long password",
        "booking": theirs.others["booking_id"],
        "action": "dismiss" if "mail" in name else "delete_selected",
        "_selected_action": row_of(theirs, name, "", "object_id") if listed else 0,
    }


def watcher(hotel):
    """Returns a function that reads all of the hotel's rows, in one query."""
    models = [model for model in apps.get_models(include_auto_created=True) if path_to_hotel(model)]
    queries = [within(model.objects.order_by(), hotel).query.sql_with_params() for model in models]
    sql = " UNION ALL ".join(f"SELECT found::text FROM ({text}) found" for text, _ in queries)

    def read():
        with connection.cursor() as cursor:
            cursor.execute(sql, [value for _, values in queries for value in values])
            return sorted(cursor.fetchall())

    return read


def text_of(response):
    return (b"".join(response.streaming_content) if response.streaming else response.content).decode()


def is_right(statuses, name, parameters, allowed, foreign):
    get, post = statuses
    if name in ("view_on_site", "autocomplete"):
        return set(statuses) <= {403, 404, 405}
    if foreign:
        # These answer for a row that is not there with a message on another page.
        redirects = "object_id" in parameters or name in ("retry_mail", "dismiss_mail")
        return set(statuses) <= {403, 404, 405, *([302] if redirects else [])}
    if not allowed:
        return get == post == 403
    if get == 405:
        return post in (200, 302)
    # A page may be one to read only, and the form names rows that it must not find.
    return get in (200, 302) and post in (200, 302, 403, 404, 405)


@pytest.fixture
def hotels():
    with at(0):
        yield furnished("ours"), furnished(THEIRS)


@pytest.mark.parametrize("role", Role)
def test_each_role_opens_its_own_pages_and_nothing_of_another_hotel(role, hotels):
    (ours, theirs), faults, seen = hotels, [], ""
    client, their_rows, our_rows = in_role(role, ours), watcher(theirs), watcher(ours)
    theirs_before, ours_before = their_rows(), our_rows()
    secrets = [THEIRS, *theirs.bookings.values_list("reference", flat=True)]
    if role == Role.KITCHEN:
        secrets += ["ours@example.com", "5550", "Owes us", "¥"]
    granted = {Role.KITCHEN: KITCHEN, Role.FRONT_DESK: DESK}.get(role)
    their_request = theirs.others["operation"]

    for name, route, parameters in addresses():
        allowed = name in ANYONE or (name not in NO_ROLE and (granted is None or name in granted))
        query = f"?again={their_request}" if name in ("reservations_booking_add", "booking_amend") else ""
        for address, foreign in variants(name, route, parameters, ours, theirs):
            statuses = []
            for method, data in (("get", None), ("post", reaching_for(theirs, name))):
                client.cookies.pop("messages", None)
                with transaction.atomic():
                    with CaptureQueriesContext(connection) as queries:
                        response = getattr(client, method)(address, data)
                    wrote = any(re.search("INSERT|UPDATE|DELETE", str(each["sql"])) for each in queries)
                    shown = text_of(response)
                    if query and allowed:
                        shown += text_of(client.get(address + query))
                    shown += str(list(response.wsgi_request._messages))
                    statuses.append(response.status_code)
                    faults += [(method, address, "shows", word) for word in secrets if word in shown]
                    if wrote and their_rows() != theirs_before:
                        faults.append((method, address, "changes the other hotel"))
                    if wrote and (foreign or not allowed) and our_rows() != ours_before:
                        faults.append((method, address, "changes ours"))
                    transaction.set_rollback(True)
                seen += shown
            if not is_right(statuses, name, parameters, allowed, foreign):
                faults.append((address, "foreign" if foreign else "own", statuses))

    assert not faults, "\n".join(map(str, faults))
    assert "ours guest" in seen
    assert their_rows() == theirs_before
    assert {name for name, *_ in addresses()} >= DESK | ANYONE | NO_ROLE


def test_nothing_opens_without_signing_in(hotels):
    for name, route, parameters in addresses():
        address, _ = next(variants(name, route, parameters, *hotels))
        for response in (Client().get(address), Client().post(address)):
            assert response.url.startswith("/admin/login/"), address


def test_searches_filters_and_autocomplete_keep_to_the_hotel(hotels):
    ours, theirs = hotels
    client, choices = in_role(Role.OWNER, ours), ""
    for model in [*admin.site._registry, Booking]:
        address = reverse(f"admin:reservations_{model._meta.model_name}_changelist")
        for query in ({"q": THEIRS[:-1]}, {"hotel__id__exact": theirs.pk}):
            assert THEIRS not in client.get(address, query).text, (address, query)
        for field in model._meta.fields:
            if field.is_relation:
                query = {"app_label": "reservations", "model_name": model._meta.model_name}
                choices += client.get("/admin/autocomplete/", query | {"field_name": field.name}).text
    assert THEIRS not in choices


def test_the_kitchen_lands_on_its_list(hotels):
    page = in_role(Role.KITCHEN, hotels[0]).get("/admin/", follow=True)
    assert "2 covers this evening" in page.text
    assert [str(group.label) for group in page.context["navigation"]] == ["Lists"]
