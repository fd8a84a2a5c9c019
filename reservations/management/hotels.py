from django.core.management import CommandError

from reservations.models import Hotel


def hotel_named(slug: str) -> Hotel:
    hotels = {hotel.slug: hotel for hotel in Hotel.objects.all()}
    if slug not in hotels:
        raise CommandError(f"There is no hotel {slug!r}. The hotels are: {', '.join(hotels) or 'none yet'}.")
    return hotels[slug]
