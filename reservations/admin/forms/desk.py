"""The hidden values of the desk's forms: the idempotency key and the booking's version."""

import uuid

from django.http import HttpRequest

from reservations.admin.access import staff_user
from reservations.core.callers import Caller
from reservations.core.states import Channel


def new_key() -> str:
    """Return an idempotency key for a form that is about to be shown."""
    return uuid.uuid4().hex


def caller_of(request: HttpRequest) -> Caller:
    """Return the Caller for a POST: the desk, the form's idempotency key and the user."""
    return Caller(Channel.DESK, request.POST.get("key", ""), staff_user(request))


def version_of(request: HttpRequest) -> int:
    """Return the booking version that the form showed. A form without one gets 0, and so is stale."""
    return whole_number(request.POST.get("version")) or 0


def whole_number(text: str | None) -> int | None:
    """Parse digits. Return None for anything else, or for a number too long for the database."""
    return int(text) if text and text.isdecimal() and len(text) < 18 else None
