"""Queues messages. That is one small row, so no template or mail server can touch a booking."""

import datetime as dt
from collections.abc import Iterable
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from reservations.core.background.notify import MAIL, announce
from reservations.core.db import locks
from reservations.core.errors import Invalid, Problem, gettext_noop
from reservations.core.states import BookingStatus, Channel, OperationKind, OperationState
from reservations.core.text import has_control_characters, narrow
from reservations.mail.queries import alert_addresses, current_bookings
from reservations.models import Booking, DeadLetter, Hotel, Mail, Operation
from reservations.models.mail import Delivery, MailQuerySet, Topic

TOPIC_OF_SUCCESS = {
    OperationKind.BOOK: Topic.CONFIRMATION,
    OperationKind.AMEND: Topic.CHANGE,
    OperationKind.CANCEL: Topic.CANCELLATION,
}
# Whoever is still waiting for an answer sees it within this time.
TIME_TO_SEE = dt.timedelta(minutes=1)
LINKS_INTERVAL = dt.timedelta(minutes=10)
RESEND_INTERVAL = dt.timedelta(minutes=1)


def tell_guest(operation: Operation) -> None:
    """Call in the transaction that ends the operation. Nothing is announced: the next poll finds it."""
    booking, now = operation.booking, timezone.now()
    if operation.channel == Channel.IMPORT or not booking.email:
        return
    if operation.state == OperationState.SUCCEEDED:
        _queue_for(booking, TOPIC_OF_SUCCESS[OperationKind(operation.kind)], operation=operation)
    # A clerk or a program passes a prompt refusal on, and often tries other dates at once.
    elif operation.channel == Channel.WEB or now - operation.created_at > TIME_TO_SEE:
        _queue_for(booking, Topic.REFUSAL, operation=operation, due_at=now + TIME_TO_SEE)


def outcome_seen(operation: Operation) -> None:
    """The guest has read the answer on the page, so a refusal need not be mailed."""
    if operation.state == OperationState.FAILED:
        refusal = Mail.objects.filter(booking=operation.booking_id, operation=operation, topic=Topic.REFUSAL)
        close(refusal, Delivery.NOT_NEEDED)


def send_links(hotel: Hotel, email: str, language: str) -> None:
    """Mails an address the links to its current bookings, if it has any, and not more than now and then."""
    email = narrow(email)
    if has_control_characters(email):
        return
    with locks.key_locked(hotel.pk, f"links {email.lower()}"), locks.writing(durable=False):
        # The commit does not wait for the disk, which would show in the time that the answer takes.
        booking = current_bookings(hotel, email).first()
        recipient = booking.email if booking else ""
        lately = hotel.mail.filter(
            topic=Topic.LINKS, recipient=recipient, created_at__gt=timezone.now() - LINKS_INTERVAL
        )
        if not lately.exists() and recipient:
            hotel.mail.create(topic=Topic.LINKS, recipient=recipient, language=language)


def alert_staff(letter: DeadLetter, topic: Topic) -> None:
    hotel = letter.operation.hotel
    Mail.objects.bulk_create(
        Mail(
            hotel=hotel, topic=topic, letter=letter, recipient=address, language=settings.STAFF_MAIL_LANGUAGE
        )
        for address in alert_addresses(hotel)
    )


def may_resend_confirmation(booking: Booking) -> bool:
    return bool(booking.email) and booking.status in (BookingStatus.CONFIRMED, BookingStatus.CHECKED_IN)


def resend_confirmation(booking: Booking, user: User) -> None:
    """Describes the booking as it stands. Asking twice within a minute sends one."""
    with locks.booking_locked(booking) as booking:
        if not may_resend_confirmation(booking):
            message = gettext_noop("Only a confirmed booking with an e-mail address has a confirmation.")
            raise Invalid(Problem("", message))
        just_asked = booking.mail.filter(
            operation=None, recipient=booking.email, created_at__gt=timezone.now() - RESEND_INTERVAL
        )
        if not just_asked.exists():
            _queue_for(booking, Topic.CONFIRMATION, user=user)
            announce(MAIL)


def retry(messages: MailQuerySet) -> int:
    """Starts the schedule of tries afresh. Returns how many had failed and are now due."""
    failed = messages.undelivered().filter(attempts__gt=0)
    count = failed.update(state=Delivery.QUEUED, due_at=timezone.now(), attempts=0, failing_since=None)
    announce(MAIL)
    return count


def dismiss(messages: MailQuerySet, user: User) -> int:
    return close(messages, Delivery.DISMISSED, user=user)


def close(messages: MailQuerySet, state: Delivery, **columns: object) -> int:
    return messages.undelivered().update(state=state, closed_at=timezone.now(), **columns)


def forget(booking: Booking) -> None:
    """Erases the guest from stored mail, files included. Call it while the booking still has its address."""
    addresses = {booking.email, *booking.mail.values_list("recipient", flat=True)} - {""}
    lost_links = Q(hotel=booking.hotel_id, topic=Topic.LINKS, recipient__in=addresses)
    messages = Mail.objects.filter(Q(booking=booking) | lost_links)
    _delete_files(str(uuid) for uuid in messages.values_list("uuid", flat=True))
    close(messages, Delivery.NOT_NEEDED)
    messages.update(recipient="", error="")


def _delete_files(uuids: Iterable[str]) -> None:
    for uuid in uuids:
        for file in Path(settings.MAIL_FOLDER).glob(f"*{uuid}.eml"):
            file.unlink(missing_ok=True)


def _queue_for(booking: Booking, topic: Topic, **columns: object) -> None:
    about = {"hotel_id": booking.hotel_id, "booking": booking, "language": booking.language}
    Mail.objects.create(topic=topic, recipient=booking.email, **about, **columns)
