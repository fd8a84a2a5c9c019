"""A real SMTP server on loopback."""

import asyncio
import email
import email.policy
import socket
import threading

import pytest
from aiosmtpd.controller import Controller

from reservations.mail.queries import SMTP_BACKEND


class Mailbox:
    def __init__(self):
        self.messages = []
        # The replies that an address gets, in turn, before it is accepted.
        self.refusals = {}
        self.hang_for = None
        self.hanging, self.wake = threading.Event(), threading.Event()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.refusals.get(address):
            return self.refusals[address].pop(0)
        if address == self.hang_for:
            self.hanging.set()
            await asyncio.to_thread(self.wake.wait)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        message.recipients, message.text = envelope.rcpt_tos, message.get_content().replace("\r\n", "\n")
        self.messages.append(message)
        return "250 OK"

    @property
    def topics(self):
        return [message["Message-ID"][1:].partition(".")[0] for message in self.messages]


@pytest.fixture
def smtp(settings):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    mailbox = Mailbox()
    server = Controller(mailbox, hostname="127.0.0.1", port=port)
    server.start()
    settings.EMAIL_BACKEND, settings.EMAIL_HOST, settings.EMAIL_PORT = SMTP_BACKEND, "127.0.0.1", port
    yield mailbox
    mailbox.wake.set()
    server.stop()
