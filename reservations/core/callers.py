"""The sender of a request, and the idempotency key that makes it safe to send twice."""

from dataclasses import dataclass

from django.contrib.auth.models import User

from reservations.core.errors import Invalid, Problem, gettext_noop, raise_if_any
from reservations.core.states import Channel
from reservations.core.text import text_problems

MAX_KEY_LENGTH = 255


@dataclass(frozen=True)
class Caller:
    """The channel, idempotency key and staff user of one request. Raises Invalid for a bad key."""

    channel: Channel
    key: str
    user: User | None = None
    # The request's whole body, if it has more than the guest and the stay. A repeat must send the same.
    body: str = ""

    def __post_init__(self) -> None:
        raise_if_any(text_problems("key", self.key, MAX_KEY_LENGTH))
        if not self.key:
            raise Invalid(Problem("key", gettext_noop("The request has no key.")))
