"""Bookings by name, phone, e-mail or reference."""

from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from reservations.core.text import narrow
from reservations.guests import search
from reservations.models import Booking


def matching(bookings: QuerySet[Booking], query: str) -> QuerySet[Booking]:
    """Ignores case, accents, character width and punctuation. A blank query matches all."""
    words = search.words(query)
    if not words:
        return bookings.none() if query.strip() else bookings
    found = Q(
        *(Q(search_text__contains=word) for word in words), search_hashes__contains=search.hashes(words)
    )
    found |= Q(lower_old_reference=narrow(query[: search.MAX_QUERY_LENGTH]).replace("\0", "").lower())
    if start := search.reference_start(query):
        found |= Q(reference__startswith=start)
    return bookings.alias(lower_old_reference=Lower("old_reference")).filter(found)
