"""Fields and small forms for the desk. They only read what was typed; the services judge it."""

import uuid

from django.http import HttpRequest

from reservations.admin.access import staff_user
from reservations.core.callers import Caller
from reservations.core.states import Channel


def new_key() -> str:
    return uuid.uuid4().hex


def caller_of(request: HttpRequest) -> Caller:
    return Caller(Channel.DESK, request.POST.get("key", ""), staff_user(request))


def version_of(request: HttpRequest) -> int:
    """A form without one is stale."""
    return whole_number(request.POST.get("version")) or 0


def whole_number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 18 else None
