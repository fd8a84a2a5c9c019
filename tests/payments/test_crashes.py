"""A real `up`, whose worker is killed in the middle of its calls to Stripe."""

import json
import shutil
from random import Random

from hotel.stack.folder import DataFolder
from tests.chaos import inn
from tests.chaos.traffic import Caller
from tests.payments.stand_in import KEY
from tests.stack.running import Stack, eventually


def test_killed_workers_and_a_lost_store_neither_lose_nor_double_a_payment(migrated, stripe):
    with Stack(migrated, STRIPE_API_URL=stripe.url, STRIPE_SECRET_KEY=KEY) as stack:
        caller, stay = Caller(stack, inn.open_for_business(stack)), inn.random_stay(Random(1), 0)

        def read():
            return caller.call("GET", f"/bookings/{reference}")

        for call in ("POST checkout/sessions", "POST refunds"):
            stripe.fail(call, lambda: stack.kill("run_worker"), after=True)
        reference = caller.call("POST", "/bookings", stay | {"collect_deposit": True}, "book")["reference"]
        url = eventually(lambda: (read()["payment"] or {}).get("url"), "a page")
        shutil.rmtree(DataFolder(stack.data).temporal, ignore_errors=True)
        stripe.pay(url)
        eventually(lambda: read()["status"] == "confirmed", "the confirmation")
        assert int(read()["paid"]) == stripe.kept() == inn.deposit(stay)
        caller.call("POST", f"/bookings/{reference}/cancel", {}, "cancel")
        eventually(lambda: read()["balance"] == "0", "the refund")

        assert [fault.times for fault in stripe.faults] == [0, 0]
        assert [len(stripe.all(kind)) for kind in ("checkout.session", "refund")] == [1, 1]
        assert stripe.kept() == int(read()["cancellation_fee"]) > 0
        assert "agree" in stack.manage("reconcile_payments").stdout
        stack.manage("audit")
        assert KEY[8:] not in stack.output() + json.dumps(read())
