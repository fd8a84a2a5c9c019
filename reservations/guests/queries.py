"""Queries that find bookings and profiles by guest."""

import datetime as dt
from collections.abc import Collection
from dataclasses import fields
from typing import Any

from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Lower
from django.db.models.lookups import Exact

from reservations.core.dates import ONE_DAY
from reservations.core.states import EXPECTED, HOLDING, BookingStatus
from reservations.core.stay import Guest
from reservations.core.text import narrow
from reservations.guests import search
from reservations.guests.joining import keys_for
from reservations.models import Booking, GuestProfile, Hotel, ProfileLink

MOST_BY_READING = 500


def bookings_like(booking: Booking, hotels: Collection[Hotel]) -> list[Booking]:
    """Return the bookings that may be this guest's: by profile, address, name or phone."""
    theirs = Booking.objects.filter(hotel__in=hotels)
    alike = Q(pk=booking.pk) | Q(folded_name=booking.folded_name)
    if link := getattr(booking, "profile_link", None):
        alike |= Q(
            pk__in=list(ProfileLink.objects.filter(profile=link.profile_id).values_list("pk", flat=True))
        )
    if booking.email:
        alike |= Q(lower_email=booking.email.lower())
    if sum(map(str.isdecimal, booking.phone)) >= 7:
        alike |= Q(pk__in=list(matching_guest(theirs, booking.phone).values_list("pk", flat=True)))
    found = theirs.alias(lower_email=Lower("email")).filter(alike)
    return list(found.select_related("hotel", "profile_link").order_by("-check_in", "-id"))


def is_over(booking: Booking) -> bool:
    """Return whether the stay has ended or will not take place.

    Not every hotel checks its guests in, so a confirmed stay ends with its dates.
    """
    if booking.status in EXPECTED:
        return booking.check_out < booking.hotel.today()
    return booking.status not in (BookingStatus.PENDING, BookingStatus.CHECKED_IN)


def is_same_guest(other: Booking, booking: Booking) -> bool:
    """Return whether both bookings are in one profile or, where no profile could have both, match."""
    ours, theirs = (getattr(one, "profile_link", None) for one in (booking, other))
    if ours and theirs and other.hotel_id == booking.hotel_id:
        return bool(ours.profile_id == theirs.profile_id)
    return other == booking or not keys_for(other).isdisjoint(keys_for(booking))


def profile_of(booking: Booking) -> Any:
    """Return the booking's profile with its number of `earlier_stays`, if it has one yet."""
    stayed = Q(
        links__booking__status__in=HOLDING,
        links__booking__check_out__lte=min(booking.check_in, booking.hotel.today()),
    )
    own = GuestProfile.objects.filter(pk__in=ProfileLink.objects.filter(booking=booking).values("profile"))
    return own.annotate(earlier_stays=Count("links", filter=stayed)).first()


def profiles_with_allergies(
    hotel: Hotel, first: dt.date, last: dt.date | None = None
) -> dict[int, ProfileLink]:
    """Return the links to profiles that know of an allergy, by the id of each booking on these nights."""
    # As a subquery it is thought to have thousands of rows, and every profile is read instead.
    staying = list(hotel.bookings.overlapping(first, (last or first) + ONE_DAY).values_list("pk", flat=True))
    links = ProfileLink.objects.filter(booking__in=staying).exclude(profile__allergies="")
    return {link.booking_id: link for link in links.select_related("profile")}


def matching_profiles(hotel: Hotel, query: str, most: int) -> list[Any]:
    """Return the newest profiles that match a search, with their `stays`, `last_stay` and `language`."""
    found = hotel.guest_profiles.filter(_matching(query)) if query.strip() else hotel.guest_profiles.all()
    ids = list(found.order_by("-id").values_list("pk", flat=True)[:most])
    stayed = Q(links__booking__status__in=HOLDING, links__booking__check_in__lte=hotel.today())
    latest = ProfileLink.objects.filter(profile=OuterRef("pk")).order_by("-booking_id")
    counted = GuestProfile.objects.filter(pk__in=ids).annotate(
        stays=Count("links", filter=stayed),
        last_stay=Max("links__booking__check_in", filter=stayed),
        language=Subquery(latest.values("booking__language")[:1]),
    )
    return list(counted.order_by("-id"))


def _matching(query: str) -> Q:
    if not (words := search.query_words(query)):
        return Q(pk__in=[])
    return Q(
        *(Q(search_text__contains=word) for word in words), search_hashes__contains=search.query_hashes(words)
    )


def guest_of(booking: Booking) -> Guest:
    return Guest(**{field.name: getattr(booking, field.name) for field in fields(Guest)})


def details_of(profile: GuestProfile) -> Guest:
    """Return what a new booking takes from a profile. The rest stays there, where its guest cannot see it."""
    return Guest(name=profile.name, reading=profile.reading, email=profile.email, phone=profile.phone)


def changed_fields(booking: Booking, guest: Guest) -> list[str]:
    """Return the names of the guest's details that differ from the booking's."""
    return [name for name, value in vars(guest).items() if value != getattr(booking, name)]


def matching_guest(bookings: QuerySet[Booking], query: str) -> QuerySet[Booking]:
    """Filter bookings by a search for a guest's name, e-mail address or phone number, or a reference.

    It ignores case, accents, character width and punctuation. A blank query matches all.
    """
    words = search.query_words(query)
    if not words:
        return bookings.none() if query.strip() else bookings
    found = _matching(query)
    # A profile may have a reading that its bookings lack.
    by_reading = GuestProfile.objects.filter(found).exclude(reading="")
    found |= Q(pk__in=list(by_reading.values_list("links", flat=True)[:MOST_BY_READING]))
    typed = narrow(query[: search.MAX_QUERY_LENGTH]).replace("\0", "").lower()
    found |= Q(lower_old_reference=typed) | Q(lower_source_reference=typed)
    if start := search.reference_start(query):
        found |= Q(reference__startswith=start)
    references = {f"lower_{name}": Lower(name) for name in ("old_reference", "source_reference")}
    return bookings.alias(**references).filter(found)


def sold_as(bookings: QuerySet[Booking], source: str | None, reference: str | None) -> QuerySet[Booking]:
    """Keep the bookings with this source and this reference there, in any case. None matches all."""
    for column, text in (("source", source), ("source_reference", reference)):
        if text is not None:
            bookings = bookings.filter(Exact(Lower(column), Lower(Value(text.strip()))))
    return bookings
