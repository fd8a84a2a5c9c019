"""The stand-ins for Stripe, Channex and a webhook's receiver, and connecting the inn to them."""

import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from standardwebhooks import Webhook

from tests.channels import stand_in as channels
from tests.chaos import inn
from tests.payments import stand_in as payments


class _MayBeSlow:
    """Holds each reply back for `delay` seconds, after the call has taken effect."""

    delay = 0

    def __enter__(self):
        self._server.handle_error = _unless_the_caller_has_gone
        return super().__enter__()

    def serve(self, *call):
        delay, reply = self.delay, super().serve(*call)
        time.sleep(delay)
        return reply


def _unless_the_caller_has_gone(*request):
    if not isinstance(sys.exception(), ConnectionError):
        traceback.print_exc()


class Stripe(_MayBeSlow, payments.StandIn):
    pass


class Channex(_MayBeSlow, channels.Channex):
    def on_sale(self):
        types = [code for kind, code in inn.CAPACITY if kind == "rooms"]
        nights = [inn.night(offset) for offset in range(inn.NIGHTS)]
        return {(code, night): self.shown(code, "availability", night) for code in types for night in nights}


class Receiver(_MayBeSlow, channels.Server):
    """Keeps each message that is rightly signed, once for each id, with when it was `heard_at`."""

    def __init__(self):
        super().__init__()
        self.secret, self._messages = None, {}

    def answer(self, call, query, headers, body):
        message = Webhook(self.secret).verify(body, dict(headers))
        self._messages.setdefault(headers["webhook-id"], message | {"heard_at": time.monotonic()})
        return 200, {}

    def messages(self):
        with self.lock:
            return list(self._messages.values())


class Outside(ExitStack):
    """Serves all three for the length of a `with` block."""

    def __enter__(self):
        self.stripe, self.channex, self.receiver = map(self.enter_context, (Stripe(), Channex(), Receiver()))
        self.variables = {
            "STRIPE_API_URL": self.stripe.url,
            "STRIPE_SECRET_KEY": payments.KEY,
            "CHANNEX_API_URL": self.channex.api,
            "CHANNEX_API_KEY": channels.KEY,
            "YADO_ALLOW_PRIVATE_URLS": "true",
        }
        return self

    def connect(self, stack):
        """Adds Channex and the webhook to an inn that is open for business."""
        commands = [
            ("add_webhook", self.receiver.url),
            ("connect_channex", "--property", self.channex.property),
        ]
        with ThreadPoolExecutor() as threads:
            added, _ = threads.map(lambda words: stack.manage(*words, "--hotel", "inn"), commands)
        self.receiver.secret = added.stdout.split()[-1]
