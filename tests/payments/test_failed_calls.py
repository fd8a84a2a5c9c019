"""Every call of every story goes wrong in every way, and the money ends up the same."""

from contextlib import suppress
from decimal import Decimal
from itertools import product

import pytest
from django.db import transaction

from reservations.models import Payment
from reservations.payments import collecting, follow_up, returning
from reservations.payments import services as payments
from reservations.payments.providers import stripe as provider
from reservations.payments.providers.lookup import provider_for
from tests.admin.desk import clerk
from tests.builders import cancel, request_booking
from tests.payments.paying import (
    WHOLE,
    assert_sound,
    awaiting,
    connected_hotel,
    fresh,
    later,
    outcome,
    paid_booking,
    sums,
    work,
)
from tests.payments.stand_in import Fault

# What goes wrong, and whether Stripe has acted by then.
MISHAPS = [("kill", False), ("kill", True), ("cut", True), (500, False), (500, True), (429, False)]


class Killed(BaseException):
    """The worker is gone, and has stored nothing of the call."""


def persist():
    """Works through a failure, and through the wait before a spoiled key is replaced."""
    for seconds in (0, 1, 2, 150):
        with later(seconds=seconds), suppress(Killed):
            work()


def deposit_and_refund(hotel, stripe):
    booking = request_booking(hotel, WHOLE, collect_deposit=True).booking
    persist()
    stripe.pay(Payment.objects.get().checkout_url)
    persist()
    assert outcome(booking) == ("confirmed", "")
    cancel(booking)
    persist()
    assert (sums(booking), stripe.kept(), len(stripe.all("refund"))) == ((2700, 0), 2700, 1)


def lapse(hotel, stripe):
    booking = request_booking(hotel, WHOLE, collect_deposit=True).booking
    persist()
    with later(minutes=16):
        persist()
    assert outcome(booking) == ("rejected", "payment_lapsed")


def saved_card(hotel, stripe):
    hotel.deposit_percent, hotel.card_guarantee = 0, True
    booking = request_booking(hotel, WHOLE, collect_deposit=True).booking
    persist()
    stripe.pay(Payment.objects.get().checkout_url)
    persist()
    payments.charge_saved_card(cancel(booking), Decimal(2700), clerk())
    persist()
    assert (sums(booking), stripe.kept(), len(stripe.all("payment_intent"))) == ((2700, 0), 2700, 1)


@pytest.mark.parametrize("story", [deposit_and_refund, lapse, saved_card])
def test_the_story_ends_the_same_whichever_call_fails(db, stripe, monkeypatch, story):
    hotel, send, dying = connected_hotel(fee_percent=10), provider._HTTP.request, []

    def request(*args, **kwargs):
        try:
            return send(*args, **kwargs)
        finally:
            if dying:
                raise dying.pop()

    def tell(fault=None):
        stripe.objects.clear(), stripe.calls.clear()
        stripe.faults = [fault] if fault else []
        with transaction.atomic():
            story(fresh(hotel), stripe)
            assert not fault or not fault.times
            assert [one["status"] for one in stripe.all("checkout.session")] in (["complete"], ["expired"])
            assert_sound()
            transaction.set_rollback(True)
        return list(stripe.calls)

    monkeypatch.setattr(provider._HTTP, "request", request)
    kinds = {
        "/".join(r"\w+" if "_" in part and len(part) > 30 else part for part in call.split("/"))
        for call in tell()
    }
    assert len(kinds) >= 4
    for call, (what, after) in product(sorted(kinds), MISHAPS):
        print(call, what, after)  # shown if it fails
        tell(Fault(call, (lambda: dying.append(Killed())) if what == "kill" else what, after, 1))


def test_a_refund_is_not_sent_again_after_stripe_has_forgotten_its_key(hotel, stripe):
    booking = paid_booking(hotel, stripe)
    stripe.fail("POST refunds", "cut", after=True)
    hotel.cancellation_tiers.update(percent=25)
    cancel(booking)
    work(poll=False)
    stripe.forget_idempotency_keys()
    with later(days=2):
        work()
    assert (len(stripe.all("refund")), sums(booking)) == (1, (2700, 0))


def test_a_worker_that_wakes_late_changes_nothing(hotel, stripe):
    stripe.fail("POST checkout/sessions", "cut")
    operation = request_booking(hotel, WHOLE, collect_deposit=True)
    work(poll=False)
    asleep = Payment.objects.get(operation=operation)
    assert asleep.keyed_at
    work()
    stripe.pay(fresh(asleep).checkout_url)
    work()
    collecting._store(asleep, collecting._begin(asleep, provider_for(asleep.account)))
    work()
    assert (len(stripe.all("checkout.session")), sums(operation.booking)) == (1, (8100, 18900))
    assert (fresh(asleep).is_in_doubt, follow_up.follow_up(asleep.uuid)) == (False, None)


def test_an_old_answer_does_not_undo_a_newer_one(hotel, stripe):
    booking, stripe.refund_status = paid_booking(hotel, stripe), "pending"
    cancel(booking)
    work()
    payment = booking.payments.get()
    seen_at, stale = (
        payment.refunds.get().seen_at,
        provider_for(payment.account).returns_of(payment.provider_id),
    )
    stripe.all("refund")[0]["status"] = "failed"
    work()
    returning.store(payment, stale, seen_at)
    assert sums(booking) == (8100, -5400)


def test_a_page_that_stripe_expires_early_is_replaced(hotel, stripe):
    payment = awaiting(hotel)
    stripe.all("checkout.session")[0].update(status="expired", url=None)
    work(), work()
    assert stripe.pay(fresh(payment).checkout_url)
