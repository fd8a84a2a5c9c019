"""All that a chaos run changes in the product."""

import os

from django.apps import AppConfig

from tests.chaos.unguarded import GUARDS


class Patches(AppConfig):
    name = "tests.chaos"

    def ready(self):
        from reservations.bookings import services as bookings
        from reservations.webhooks import follow_up

        # The run makes more events than the ten a second that a webhook is sent.
        follow_up.CALLS_IN_A_ROUND = 100
        bookings.book = _half_as_from_the_form(bookings.book)
        if guard := os.environ.get("CHAOS_WITHOUT"):
            GUARDS[guard](setattr)


def _half_as_from_the_form(book):
    """Only the booking form refuses without a workflow, and the run's guests use the API."""

    def booking(hotel, guest, stay, caller, **options):
        is_as_form = caller.channel == "api" and guest.name[-1] in "13579"
        return book(hotel, guest, stay, caller, may_refuse=is_as_form, **options)

    return booking
