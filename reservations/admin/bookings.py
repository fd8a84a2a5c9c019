"""The list of bookings, and the page of one. There is no generic form: changes go through services."""

from collections import defaultdict
from typing import Any

from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from reservations.admin.access import own_hotels, switch_to
from reservations.admin.days import day_asked_for
from reservations.admin.desk_forms import new_key, whole_number
from reservations.admin.navigation import Section
from reservations.admin.pages import page, render
from reservations.domain import movements
from reservations.domain.mail import Delivery
from reservations.domain.movements import Movement
from reservations.domain.states import HOLDING, Channel, Kind, State, Status
from reservations.models import SPACES, BookedRoom, Booking, Hotel, Operation, labels
from reservations.selectors import attention, bookings, chart, search
from reservations.selectors.accounts import account_of, with_account
from reservations.selectors.rooms import with_room_name
from reservations.selectors.snapshots import snapshot
from reservations.selectors.summaries import summarise
from reservations.selectors.timeline import timeline
from reservations.selectors.workers import worker_is_alive
from reservations.services import desk, mail, requests

PAGE_SIZE = 50
# Deeper than this, a search is quicker for the clerk and for the database.
LAST_PAGE = 200
UPCOMING = "upcoming"


def own_booking(request: HttpRequest, pk: int) -> Booking:
    """Switches to its hotel, which may be another of the user's."""
    booking = get_object_or_404(Booking.objects.select_related("hotel"), pk=pk, hotel__in=own_hotels(request))
    switch_to(request, booking.hotel)
    return booking


def page_of(booking: Booking) -> str:
    return reverse("admin:reservations_booking_change", args=[booking.pk])


@page(
    "reservations/booking/",
    "reservations.view_booking",
    menu=(Section.BOOKINGS, gettext_lazy("All bookings")),
    position=10,
    name="reservations_booking_changelist",
)
@require_safe
def booking_list(request: HttpRequest, hotel: Hotel) -> HttpResponse:
    number = min(whole_number(request.GET.get("p")) or 1, LAST_PAGE)
    found = filtered(request, hotel)
    # One row more than a page says whether there is another, with no count.
    ids = list(found.values_list("pk", flat=True)[(number - 1) * PAGE_SIZE : number * PAGE_SIZE + 1])
    rooms = with_room_name(BookedRoom.objects.select_related("type"), hotel.today())
    rows = with_account(Booking.objects.prefetch_related(Prefetch("rooms", rooms))).in_bulk(ids[:PAGE_SIZE])
    return render(
        request,
        "admin/desk/bookings.html",
        title=_("Bookings"),
        bookings=[rows[pk] for pk in ids[:PAGE_SIZE]],
        query=request.GET.get("q", "").strip(),
        shown=request.GET.get("status", ""),
        filters={"": _("All"), UPCOMING: _("Still to come")} | labels.STATUSES,
        previous_page=number - 1,
        next_page=number + 1 if len(ids) > PAGE_SIZE and number < LAST_PAGE else None,
    )


def filtered(request: HttpRequest, hotel: Hotel) -> QuerySet[Booking]:
    """By the search, the status and the nights that the address gives."""
    query, shown = request.GET.get("q", "").strip(), request.GET.get("status", "")
    found = search.matching(hotel.bookings.all(), query)
    if first := day_asked_for(request, "first_night"):
        found = found.filter(check_out__gt=first)
    if last := day_asked_for(request, "last_night"):
        found = found.filter(check_in__lte=last)
    if shown == UPCOMING:
        return found.filter(status=Status.CONFIRMED, check_in__gte=hotel.today()).order_by("check_in", "id")
    if shown in labels.STATUSES:
        return found.filter(status=shown).order_by("-check_in", "-id")
    if first:
        return found.order_by("check_in", "id")
    return found.order_by("-check_in", "-id") if query or last else found.order_by("-id")


@page(
    "reservations/booking/<int:pk>/change/", "reservations.view_booking", name="reservations_booking_change"
)
@require_safe
# Or an operation that ends between two reads would leave a pending booking on a page that never updates.
@snapshot()
def booking_page(request: HttpRequest, hotel: Hotel, pk: int) -> HttpResponse:
    booking = own_booking(request, pk)
    hotel, today = booking.hotel, booking.hotel.today()
    events = list(booking.events.select_related("user"))
    entries = list(booking.entries.select_related("user", "reversal"))
    moments = timeline(booking, events, entries)
    operations = [moment.operation for moment in moments if moment.operation]
    for operation in operations:
        if operation.state == State.FAILED and str(operation.pk) == request.GET.get("sent"):
            return _back_to_the_form(request, operation)
    running = next((operation for operation in operations if operation.state == State.RUNNING), None)
    rooms = list(with_room_name(booking.rooms.select_related("type"), today))
    held = hotel.rooms.filter(name__in=[room.room_name for room in rooms]).select_related("type")
    held_types = {unit.name: unit.type for unit in held}
    for room in rooms:
        room.movable = chart.first_movable_night(room, today) is not None
        if held_types.get(room.room_name, room.type) != room.type:
            room.upgraded_to = held_types[room.room_name]
        room.open_to = [
            movement.value
            for movement in Movement
            if not running and movements.is_open(movement, booking.status, room.state, room.check_in, today)
        ]
    summary, spaces = summarise(hotel, bookings.as_sold(booking)), bookings.unit_names(booking, SPACES)
    sittings: defaultdict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for name, meal in summary.dinners:
        sittings[name, meal.portions, meal.sitting].append(meal.date)
    return render(
        request,
        "admin/desk/booking.html",
        title=booking.name or booking.reference,
        booking=booking,
        key=new_key(),
        rooms=rooms,
        open_to={movement for room in rooms for movement in room.open_to},
        dinners=[(*terms, evenings) for terms, evenings in sittings.items()],
        cars=[(name, car, spaces.get(car.slot)) for name, car in summary.parking],
        summary=summary,
        holding=booking.status in HOLDING,
        account=account_of(booking),
        entries=entries,
        receipts=booking.receipts.defer("statement"),
        moments=moments,
        undoable=[event for event in events if not running and desk.may_undo(booking, event, events)],
        running=running,
        stalled=running and not worker_is_alive(),
        attention=attention.about(booking),
        may_amend=not running and requests.may_amend(booking, Channel.DESK),
        may_cancel=not running and requests.may_cancel(booking, Channel.DESK),
        mail=booking.mail.exclude(state=Delivery.NOT_NEEDED),
        may_resend=mail.may_resend_confirmation(booking),
        last_asked=next(
            (op for op in operations if op.stay and (op.kind == Kind.BOOK or not op.reason)), None
        ),
    )


def _back_to_the_form(request: HttpRequest, operation: Operation) -> HttpResponse:
    query = request.GET.copy()
    query["again"] = query.pop("sent")[0]
    if operation.kind == Kind.BOOK:
        return redirect(f"{reverse('admin:reservations_booking_add')}?{query.urlencode()}")
    return redirect(f"{reverse('admin:booking_amend', args=[operation.booking_id])}?{query.urlencode()}")
