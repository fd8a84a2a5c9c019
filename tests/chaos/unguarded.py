"""Takes the ledger guard out: a step no longer asks whether it, or its undo, has already run."""

from contextlib import suppress

from django.apps import AppConfig


def remove_guard(patch=setattr):
    from reservations.bookings.saga import ledger
    from reservations.bookings.saga import services as saga
    from reservations.core.db import locks
    from reservations.core.errors import Refused
    from reservations.core.states import Phase

    guarded_take = saga._take

    def record(operation, step, action, outcome):
        operation.ledger.get_or_create(step=step, action=action, defaults={"outcome": outcome})
        return outcome

    def take(operation, step, *more):
        if operation.phase != Phase.TAKING and operation.stay:
            with suppress(Refused), locks.writing():
                saga.STEPS[step].reserve(operation)
        return guarded_take(operation, step, *more)

    patch(ledger, "recorded", lambda *_: None)
    patch(ledger, "record", record)
    patch(saga, "_take", take)


class Unguarded(AppConfig):
    name = "tests.chaos"

    def ready(self):
        remove_guard()
