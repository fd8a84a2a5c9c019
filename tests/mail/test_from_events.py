"""Mail is queued from the event log a moment after the change, and nothing falls into that gap."""

import datetime as dt
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from reservations.bookings.queries import latest_operation
from reservations.core.states import Channel
from reservations.frontdesk.attention import needing_attention
from reservations.mail import from_events
from reservations.mail import services as mail
from reservations.models import Mail
from reservations.privacy import erasure
from tests.admin.desk import page_of
from tests.admin.staff import signed_in
from tests.builders import GUEST, book, cancel, make_hotel, stay
from tests.fixtures import running_worker
from tests.mail.outbox import outbox
from tests.stack.running import eventually

pytestmark = pytest.mark.django_db


def test_staff_see_a_message_once_both_before_and_after_it_is_queued():
    booking = book(hotel := make_hotel())
    client = signed_in(hotel)
    for queue, stored in ((Mail.objects.all, 0), (outbox, 1)):
        assert queue().count() == stored
        assert client.get(page_of(booking)).text.count("To be sent") == 1


def test_a_refusal_that_is_read_before_it_is_queued_is_not_mailed():
    refused = book(make_hotel(spaces=0), stay(cars=1), channel=Channel.WEB)
    for _ in range(2):
        mail.outcome_seen(latest_operation(refused))
    assert [message.state for message in outbox()] == ["not_needed"]


def test_a_guest_erased_before_their_mail_is_queued_gets_none(admin_user):
    erasure.erase([cancel(book(make_hotel()))], admin_user)
    assert not outbox().exists()


def test_a_guest_erased_while_their_mail_is_being_queued_is_left_in_none(
    transactional_db, admin_user, monkeypatch
):
    booking, messages_for, erasing = cancel(book(make_hotel())), from_events._messages_for, []

    def erase():
        try:
            erasure.erase([booking], admin_user)
        finally:
            connection.close()

    def is_done_or_waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
            return erasing[0].done() or cursor.rowcount

    def erase_meanwhile(event):
        assert event.booking.email == GUEST.email
        if not erasing:
            erasing.append(pool.submit(erase))
            eventually(is_done_or_waiting)
        return messages_for(event)

    monkeypatch.setattr(from_events, "_messages_for", erase_meanwhile)
    with ThreadPoolExecutor() as pool:
        outbox()
        erasing[0].result()
    assert [(message.recipient, message.state) for message in outbox()] == [("", "not_needed")] * 2


def test_a_refusal_that_was_never_to_be_mailed_leaves_no_message_when_it_is_read():
    mail.outcome_seen(latest_operation(book(make_hotel(spaces=0), stay(cars=1))))
    assert not outbox().exists()


def test_a_reader_that_keeps_failing_needs_attention_and_neither_loses_mail_nor_stops_what_is_queued(
    transactional_db, temporal_address, smtp, monkeypatch
):
    hotel = make_hotel()
    book(hotel), outbox(), book(hotel)
    monkeypatch.setattr(from_events, "BEHIND_AFTER", dt.timedelta(0))

    def is_held_up():
        return "E-mail to guests is held up" in [notice.title for notice in needing_attention(hotel)]

    with monkeypatch.context() as broken:
        broken.setattr(from_events, "_messages_for", lambda event: 1 / 0)
        with running_worker():
            eventually(lambda: len(smtp.messages) == 1 and is_held_up())
            broken.undo()
            eventually(lambda: len(smtp.messages) == 2)
    assert not is_held_up()
