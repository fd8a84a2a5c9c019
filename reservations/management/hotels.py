"""The look-up behind the commands' `--hotel` option."""

from django.core.management import CommandError

from reservations.models import Hotel


def hotel_named(slug: str) -> Hotel:
    """Return the hotel with this slug, or raise a CommandError that lists the hotels."""
    hotels = {hotel.slug: hotel for hotel in Hotel.objects.all()}
    if slug not in hotels:
        raise CommandError(f"There is no hotel {slug!r}. The hotels are: {', '.join(hotels) or 'none yet'}.")
    return hotels[slug]
