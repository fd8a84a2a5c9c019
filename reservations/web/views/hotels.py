"""The public pages: the list of hotels, a hotel with its search, and the form for a lost link."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils.translation import get_language

from reservations.bookings import rate_limits
from reservations.core import formats
from reservations.core.dates import ONE_DAY
from reservations.core.errors import Invalid
from reservations.core.visitors import visitor_of
from reservations.mail import services as mail
from reservations.mail.queries import mail_is_sent
from reservations.models import Hotel, RoomType
from reservations.pricing.room_search import RoomFinder, RoomOption
from reservations.web.drafts import draft_of
from reservations.web.forms import LostLinkForm, SearchForm
from reservations.web.pages import guest_page


@dataclass(frozen=True)
class RoomCard:
    """A room type on the hotel's page, with a link to book it or the reason why it cannot be booked."""

    offer: RoomOption
    link: str = ""
    why_not: str = ""
    # The types of all its rooms, if they differ.
    mix: tuple[RoomType, ...] = ()


@guest_page
def home(request: HttpRequest) -> HttpResponse:
    """List the hotels, or show the hotel if there is only one."""
    hotels = list(Hotel.objects.all())
    if len(hotels) == 1:
        return _hotel_page(request, hotels[0])
    return render(request, "guest/home.html", {"hotels": hotels})


@guest_page
def hotel_page(request: HttpRequest, slug: str) -> HttpResponse:
    return _hotel_page(request, get_object_or_404(Hotel, slug=slug))


@guest_page
def lost_link(request: HttpRequest, slug: str) -> HttpResponse:
    """Ask for a guest's e-mail address, and mail them the links to their bookings."""
    hotel = get_object_or_404(Hotel, slug=slug)
    form, status = LostLinkForm(request.POST if request.method == "POST" else None), 200
    if form.is_valid():
        try:
            mail.ask_for_links(hotel, visitor_of(request), form.cleaned_data["email"], get_language())
        except rate_limits.RateLimited as refusal:
            form.add_error("email", formats.explain(refusal.problems[0]))
            status = 429
    context = {"hotel": hotel, "form": form, "asked": form.is_valid(), "mail_is_sent": mail_is_sent()}
    return render(request, "guest/lost_link.html", context, status=status)


def _hotel_page(request: HttpRequest, hotel: Hotel) -> HttpResponse:
    room_types = list(hotel.room_types.in_service().prefetch_related("photos"))
    searching = "check_in" in request.GET or "check_out" in request.GET
    tonight = {"check_in": str(hotel.today()), "check_out": str(hotel.today() + ONE_DAY)}
    form = SearchForm(hotel, room_types, request.GET.dict() if searching else tonight)
    context: dict[str, Any] = {
        "hotel": hotel,
        "form": form,
        "cards": [RoomCard(RoomOption(room_type)) for room_type in room_types],
        "menus": hotel.menus.in_service(),
        "space_types": hotel.space_types.in_service(),
    }
    if searching and form.is_valid():
        try:
            context |= _results(RoomFinder(hotel, room_types, form.search()))
        except Invalid as refusal:
            for problem in refusal.problems:
                form.add_error(problem.field, formats.explain(problem))
    return render(request, "guest/hotel.html", context)


def _results(finder: RoomFinder) -> dict[str, Any]:
    """Return the context for a search's results, with the nearest free dates if nothing fits."""
    search, offers = finder.search, finder.offers()
    is_full = not any(offer.quote for offer in offers)
    too_many = is_full and not all(
        any(room_type.sleeps(room.adults, room.child_ages) for room_type in finder.room_types)
        for room in search.stay().rooms
    )
    return {
        "search": search,
        "nights": (search.check_out - search.check_in).days,
        "cards": [_card(finder, offer) for offer in sorted(offers, key=lambda offer: not offer.quote)],
        "is_full": is_full,
        "too_many": too_many,
        "nearest": finder.nearest() if is_full and not too_many else [],
    }


def _card(finder: RoomFinder, offer: RoomOption) -> RoomCard:
    if not offer.quote:
        return RoomCard(offer, why_not=formats.explain(offer.problem) if offer.problem else "")
    stay, types = offer.quote.stay, {room_type.code: room_type for room_type in finder.room_types}
    link = reverse("guest:book", args=[finder.hotel.slug], query=draft_of(finder.hotel, stay))
    rooms = tuple(types[room.code] for room in stay.rooms)
    return RoomCard(offer, link, mix=rooms if len(set(rooms)) > 1 else ())
