"""Reads which messages are due or stuck, and who gets them."""

import datetime as dt

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reservations.core.db.prepared import instance_of, rows_of, together
from reservations.models import Booking, Hotel, Mail, Operation
from reservations.models.mail import Delivery, MailQuerySet

SMTP_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
# Failures within the first half minute usually pass before anyone could act on them.
QUICK_TRIES = 4


def mail_is_sent() -> bool:
    """Say whether there is a mail server. Without one, messages are only written to files."""
    return bool(settings.EMAIL_BACKEND == SMTP_BACKEND)


def due(*, for_at_least: dt.timedelta = dt.timedelta(0)) -> MailQuerySet:
    """Return the messages to send now. A booking's message waits for those queued before it."""
    queued = Mail.objects.queued()
    earlier = queued.filter(booking=OuterRef("booking"), pk__lt=OuterRef("pk"))
    return queued.filter(~Exists(earlier), due_at__lte=timezone.now() - for_at_least).order_by("due_at", "id")


def still_due(pk: int) -> Mail | None:
    """Return the message with what it is about, unless another sender has dealt with it meanwhile."""
    found, hotels, bookings, operations = together(
        rows_of(Mail, pk=pk, state=Delivery.QUEUED, due_at__lte=timezone.now()),
        rows_of(Hotel, mail=pk),
        rows_of(Booking, "reference", "token", "email", "currency", "fee_tiers", mail=pk),
        rows_of(Operation, "kind", "stay", "lines", "fee", "fee_state", "reason", mail=pk),
    )
    if not found:
        return None
    mail = instance_of(Mail, found[0])
    mail.hotel = instance_of(Hotel, hotels[0])
    mail.booking = instance_of(Booking, bookings[0]) if bookings else None
    mail.operation = instance_of(Operation, operations[0]) if operations else None
    if mail.operation and mail.booking:
        mail.operation.booking = mail.booking
    return mail


def stuck() -> MailQuerySet:
    return Mail.objects.filter(Q(state=Delivery.WAITING) | Q(state=Delivery.QUEUED, attempts__gt=QUICK_TRIES))


def current_bookings(hotel: Hotel, email: str) -> QuerySet[Booking]:
    found = hotel.bookings.current().with_email(email).filter(check_out__gte=hotel.today())
    return found.exclude(email="").order_by("check_in", "id")


def alert_addresses(hotel: Hotel) -> list[str]:
    """Return the hotel's address and its owners', who are those that may change its settings."""
    allowed = ModelBackend().with_perm("reservations.change_hotel")
    owners = allowed.filter(Q(hotels=hotel) | Q(is_superuser=True))
    addresses = [hotel.email, *owners.order_by("id").values_list("email", flat=True)]
    return list({address.lower(): address for address in addresses if address}.values())
