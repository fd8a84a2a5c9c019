"""Everything that happened to a booking, in a clerk's words. A new kind of event gets a line in TELLERS."""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from django.conf import settings
from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reservations.core import formats, stored
from reservations.core.states import (
    Action,
    Channel,
    DeadLetterState,
    OperationKind,
    OperationState,
    Outcome,
    Step,
)
from reservations.frontdesk.movements import Movement
from reservations.frontdesk.queries import UNDONE
from reservations.models import Booking, BookingEvent, FolioEntry, Operation


@dataclass(frozen=True, kw_only=True)
class HistoryItem:
    at: dt.datetime
    who: str
    what: str
    details: Sequence[str] = ()
    operation: Operation | None = None
    workflow_url: str = ""
    event: BookingEvent | None = None


STEPS = {
    (Step.ROOM, Action.RESERVE, Outcome.DONE): gettext_lazy("Room reserved"),
    (Step.ROOM, Action.RESERVE, Outcome.REFUSED): gettext_lazy("No room left"),
    (Step.ROOM, Action.RELEASE, Outcome.DONE): gettext_lazy("Room given back"),
    (Step.DINNER, Action.RESERVE, Outcome.DONE): gettext_lazy("Dinner reserved"),
    (Step.DINNER, Action.RESERVE, Outcome.REFUSED): gettext_lazy("No dinner left"),
    (Step.DINNER, Action.RELEASE, Outcome.DONE): gettext_lazy("Dinner given back"),
    (Step.PARKING, Action.RESERVE, Outcome.DONE): gettext_lazy("Parking reserved"),
    (Step.PARKING, Action.RESERVE, Outcome.REFUSED): gettext_lazy("Car park full"),
    (Step.PARKING, Action.RELEASE, Outcome.DONE): gettext_lazy("Parking given back"),
    (Step.BOOKING, Action.CONFIRM, Outcome.DONE): gettext_lazy("Confirmed"),
    (Step.BOOKING, Action.CONFIRM, Outcome.REFUSED): gettext_lazy("Could not be confirmed"),
}
HEADLINES = {
    (OperationKind.BOOK, OperationState.RUNNING): gettext_lazy("Booking under way"),
    (OperationKind.BOOK, OperationState.SUCCEEDED): gettext_lazy("Booked"),
    (OperationKind.BOOK, OperationState.FAILED): gettext_lazy("Not booked"),
    (OperationKind.AMEND, OperationState.RUNNING): gettext_lazy("Change under way"),
    (OperationKind.AMEND, OperationState.SUCCEEDED): gettext_lazy("Stay changed"),
    (OperationKind.AMEND, OperationState.FAILED): gettext_lazy(
        "Change refused; the booking stayed as it was"
    ),
    (OperationKind.CANCEL, OperationState.RUNNING): gettext_lazy("Cancellation under way"),
    (OperationKind.CANCEL, OperationState.SUCCEEDED): gettext_lazy("Cancelled"),
    (OperationKind.CANCEL, OperationState.FAILED): gettext_lazy("Not cancelled"),
}


def booking_history(
    booking: Booking, events: Sequence[BookingEvent], entries: Sequence[FolioEntry]
) -> list[HistoryItem]:
    """Newest first. The events and entries come with their users."""
    operations = booking.operations.select_related("user").prefetch_related(
        "ledger", "dead_letters__resolved_by"
    )
    moments = [_operation(operation, booking) for operation in operations]
    for event in events:
        what, *details = TELLERS[event.kind](event)
        moments.append(
            HistoryItem(at=event.created_at, who=_name(event.user), what=what, details=details, event=event)
        )
    for entry in entries:
        values = {"kind": entry.get_kind_display(), "amount": _money(abs(entry.amount), booking)}
        what = _("Reversed: %(kind)s, %(amount)s") if entry.reverses_id else _("%(kind)s, %(amount)s")
        moments.append(HistoryItem(at=entry.created_at, who=_name(entry.user), what=what % values))
    for receipt in booking.receipts.select_related("user").defer("statement"):
        what = _("Receipt %(number)s issued") % {"number": receipt}
        moments.append(HistoryItem(at=receipt.created_at, who=_name(receipt.user), what=what))
    return sorted(moments, key=lambda moment: moment.at)[::-1]


def _operation(operation: Operation, booking: Booking) -> HistoryItem:
    by_guest = operation.channel == Channel.WEB
    workflows = f"{settings.TEMPORAL_UI_URL}/namespaces/{settings.TEMPORAL_NAMESPACE}/workflows"
    return HistoryItem(
        at=operation.created_at,
        who=_name(operation.user) or (_("Guest, online") if by_guest else operation.get_channel_display()),
        what=str(HEADLINES[OperationKind(operation.kind), OperationState(operation.state)]),
        details=list(_steps(operation, booking)),
        operation=operation,
        workflow_url=f"{workflows}/{operation.workflow_id}"
        if settings.TEMPORAL_UI_URL and operation.dispatched_at
        else "",
    )


def _steps(operation: Operation, booking: Booking) -> Iterator[str]:
    if operation.stay and operation.lines:
        stay = stored.STAY.load(operation.stay)
        total = sum(Decimal(line.get("amount", 0)) for line in operation.lines)
        yield _("Asked for %(first)s – %(leaving)s at %(total)s") % {
            "first": formats.day(stay.check_in),
            "leaving": formats.day(stay.check_out),
            "total": _money(total, booking),
        }
    if operation.fee:
        yield _("Fee: %(amount)s") % {"amount": _money(operation.fee, booking)}
    for row in operation.ledger.all():
        if told := STEPS.get((Step(row.step), Action(row.action), Outcome(row.outcome))):
            yield str(told)
    if operation.waiting and operation.state == OperationState.RUNNING:
        yield _("Waiting for stock that another booking may give back")
    for letter in operation.dead_letters.all():
        values = {"step": letter.get_step_display(), "name": _name(letter.resolved_by), "note": letter.note}
        if letter.resolved_by:
            yield _("%(step)s: settled by %(name)s. “%(note)s”") % values
        elif letter.state != DeadLetterState.RESOLVED:
            yield _("%(step)s: not given back yet") % values


def _moved(event: BookingEvent) -> Iterator[str]:
    is_room = event.details["step"] == Step.ROOM
    what = (
        _("Moved from room %(from)s to %(to)s") if is_room else _("Car moved from space %(from)s to %(to)s")
    )
    yield what % event.details
    if event.details["cause"] == "packing":
        yield _("So that another stay would fit")
    elif event.details["cause"] == "amendment":
        yield _("So that the new dates would fit")
    elif event.details["cause"] == "repairs":
        yield _("Because it was taken out of order")
    elif event.details["cause"] == "upgrade":
        yield _("Another type, at the price that was sold")


def _pinned(event: BookingEvent) -> Iterator[str]:
    yield (_("Pinned in %(unit)s") if event.kind == "pinned" else _("Unpinned in %(unit)s")) % event.details


def _movement(event: BookingEvent) -> Iterator[str]:
    details, shortened = event.details, "totals" in event.details
    what = {
        Movement.CHECK_IN: _("Checked in: room %(rooms)s"),
        Movement.CHECK_OUT: _("Left early: room %(rooms)s")
        if shortened
        else _("Checked out: room %(rooms)s"),
        Movement.NO_SHOW: _("No-show: room %(rooms)s"),
    }
    yield what[Movement(event.kind)] % {"rooms": formats.listed(details["rooms"])}
    if shortened:
        before, after = (_money(total, event.booking) for total in details["totals"])
        yield _("Unused nights are on sale again. The total was %(before)s and is %(after)s.") % {
            "before": before,
            "after": after,
        }
    if Decimal(details.get("fee", 0)):
        yield _("Fee: %(amount)s") % {"amount": _money(details["fee"], event.booking)}


def _undone(event: BookingEvent) -> Iterator[str]:
    yield {
        Movement.CHECK_IN: _("Check-in undone"),
        Movement.CHECK_OUT: _("Check-out undone"),
        Movement.NO_SHOW: _("No-show undone"),
    }[event.details["of"]]


def _guest_corrected(event: BookingEvent) -> Iterator[str]:
    yield _("Guest's details corrected")
    labels = {field.name: str(field.verbose_name) for field in Booking._meta.fields}
    yield formats.listed(labels[name] for name in event.details["fields"])


def _fee_waived(event: BookingEvent) -> Iterator[str]:
    yield _("Fee of %(amount)s waived") % {"amount": _money(event.details["amount"], event.booking)}


def _duplicate_dismissed(event: BookingEvent) -> Iterator[str]:
    yield _("Checked: not a duplicate of %(reference)s") % {"reference": event.details["of"]}


def _error_dismissed(event: BookingEvent) -> Iterator[str]:
    yield _("System error noted")


def _erased(event: BookingEvent) -> Iterator[str]:
    yield _("Guest's personal data erased")


# Each yields a headline, then any details.
TELLERS: dict[str, Callable[[BookingEvent], Iterator[str]]] = {
    "moved": _moved,
    "pinned": _pinned,
    "unpinned": _pinned,
    **dict.fromkeys(Movement, _movement),
    UNDONE: _undone,
    "guest_corrected": _guest_corrected,
    "fee_waived": _fee_waived,
    "lookalike_dismissed": _duplicate_dismissed,
    "error_dismissed": _error_dismissed,
    "erased": _erased,
}


def _name(user: User | None) -> str:
    return (user.get_full_name() or user.get_username()) if user else ""


def _money(amount: Decimal | int | str, booking: Booking) -> str:
    return formats.money(Decimal(amount), booking.currency)
