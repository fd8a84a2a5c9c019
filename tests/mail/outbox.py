"""The mail queue as it is once the worker has read the event log."""

from reservations.mail import delivery
from reservations.mail.from_events import READER
from reservations.models import Mail


def outbox():
    READER.catch_up()
    return Mail.objects.all()


def send_due():
    READER.catch_up()
    return delivery.send_due()
