"""What staff should look at, in a clerk's words. To add a kind, add a function to SOURCES."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from django.utils.translation import gettext as _

from reservations.models import AuditResult, Booking, Hotel
from reservations.selectors.workers import worker_is_alive


@dataclass(frozen=True)
class Remedy:
    """A button that posts to the admin page of this name, or a link to it."""

    label: str
    page: str
    args: tuple[int | str, ...] = ()
    posts: bool = True
    permission: str = "reservations.change_booking"


@dataclass(frozen=True, kw_only=True)
class Item:
    title: str
    # Whole sentences: what went wrong, and what happens next.
    details: tuple[str, ...] = ()
    booking: Booking | None = None
    remedies: tuple[Remedy, ...] = ()
    urgent: bool = False


def _no_worker(hotel: Hotel) -> Iterator[Item]:
    if not worker_is_alive():
        yield Item(
            title=_("Bookings are not being processed"),
            details=(
                _("No worker is running. Requests are kept, and go through as soon as one is back."),
                _("If this lasts more than a minute, ask whoever looks after the server to restart Yado."),
            ),
            urgent=True,
        )


def _failed_audit(hotel: Hotel) -> Iterator[Item]:
    for result in AuditResult.objects.filter(hotel=hotel).exclude(findings=[]):
        yield Item(
            title=_("The hourly check found a fault in the records"),
            details=(
                _(
                    "Show this to whoever looks after the server. The notice goes once a check passes."
                ),
                *result.findings,
            ),
            urgent=True,
        )


SOURCES: list[Callable[[Hotel], Iterable[Item]]] = [
    _no_worker,
    _failed_audit,
]


def needing_attention(hotel: Hotel) -> list[Item]:
    return sorted((item for source in SOURCES for item in source(hotel)), key=lambda item: not item.urgent)
