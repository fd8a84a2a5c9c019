"""Stores requests to book, amend and cancel. Each is safe to send again under the same key."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from django.contrib.auth.models import User

from reservations.bookings import carry_over, drafts, operations
from reservations.bookings.deadlines import deadline_for
from reservations.bookings.queries import find_possible_duplicate
from reservations.bookings.saga import outcomes
from reservations.bookings.saga import services as saga
from reservations.bookings.saga.queries import operation_locked
from reservations.bookings.saga.steps import steps_for
from reservations.core import formats
from reservations.core.callers import Caller
from reservations.core.db import locks
from reservations.core.errors import Invalid, PriceChanged, Problem, gettext_noop, raise_if_any
from reservations.core.money import ZERO
from reservations.core.states import EXPECTED, BookingStatus, Channel, OperationKind, Phase, Reason, Step
from reservations.core.stay import NO_SOURCE, Guest, Source, Stay
from reservations.events import services as events
from reservations.guests import details
from reservations.guests.queries import guest_of
from reservations.inventory.queries import stay_of, unit_names
from reservations.models import ROOMS, Booking, EventKind, Hotel, Operation
from reservations.payments import services as payments
from reservations.payments.queries import deposit_to_collect
from reservations.pricing import plan_limits, quotes
from reservations.pricing.cancellation_fees import FEE_STATE
from reservations.pricing.deposits import NO_DEPOSIT, Deposit
from reservations.pricing.queries import fee_if_cancelled_now
from reservations.pricing.quotes import NO_OVERRIDES, StaffOverrides


def book(
    hotel: Hotel,
    guest: Guest,
    stay: Stay,
    caller: Caller,
    *,
    language: str = "",
    shown_total: Decimal | None = None,
    overrides: StaffOverrides = NO_OVERRIDES,
    source: Source = NO_SOURCE,
    collect_deposit: bool = False,
    agreed_deposit: Deposit = NO_DEPOSIT,
    needs_approval: bool = False,
    may_refuse: bool = False,
) -> Booking:
    """Store a request for a new booking, and return it still pending. The saga confirms or refuses it.

    It waits for the hotel's usual deposit if `collect_deposit` says so, or for one that staff agreed. If it
    `needs_approval` and has no deposit, it waits for the link in a mail to be opened. With `may_refuse`, one
    for which there is certainly no room is returned rejected.
    """
    agreed = [agreed_deposit.amount] if agreed_deposit else []
    fingerprint = operations.fingerprint_of(
        OperationKind.BOOK, caller.body, guest, stay, overrides.agreed_total, *agreed
    )
    if agreed_deposit.amount:
        raise_if_any(payments.amount_problems(agreed_deposit.amount, hotel.currency, "deposit"))
    with locks.key_locked(hotel.pk, caller.key):
        if earlier := operations.sent_before(hotel.pk, caller, fingerprint):
            return earlier
        new = drafts.draft(
            hotel,
            guest,
            stay,
            caller,
            language=language,
            overrides=overrides,
            source=source,
            fingerprint=fingerprint,
        )
        booking, operation, quote = new.booking, new.operation, new.quote
        _require_price("total", shown_total, quote.total)
        if agreed_deposit.amount > quote.total:
            message = gettext_noop(
                "The deposit cannot be more than the price of the stay, which is %(amount)s."
            )
            raise Invalid(Problem("deposit", message, amount=formats.money(quote.total, hotel.currency)))
        plan_limits.claim(hotel, quote.plan_limits)
        if caller.channel != Channel.IMPORT:
            booking.possible_duplicate_of_id = find_possible_duplicate(booking)
        if deposit := deposit_to_collect(hotel, quote) if collect_deposit else agreed_deposit:
            operations.await_deposit(operation, deposit)
        elif needs_approval:
            operation.steps.append(Step.APPROVAL.value)
        drafts.store(hotel, [new])
        if may_refuse:
            saga.refuse_if_sold_out(operation)
        return booking


def amend(
    booking: Booking,
    guest: Guest,
    stay: Stay,
    caller: Caller,
    *,
    version: int | None = None,
    shown_total: Decimal | None = None,
    shown_fee: Decimal | None = None,
    overrides: StaffOverrides = NO_OVERRIDES,
    omitted: carry_over.OmittedFields | None = None,
    collect_deposit: bool = False,
) -> Booking:
    """Store a request to change the booking.

    `stay` is the whole stay as it should be, and `version` the one that the caller looked at. `shown_fee`
    is the booking's fee afterwards. With `collect_deposit`, a change that raises the deposit waits for it.
    """
    fingerprint = operations.fingerprint_of(
        OperationKind.AMEND, caller.body, booking.reference, guest, stay, overrides.agreed_total
    )
    with locks.key_locked(booking.hotel_id, caller.key), locks.booking_locked(booking) as booking:
        if earlier := operations.sent_before(booking.hotel_id, caller, fingerprint):
            return earlier
        booking.require_idle(version)
        if not may_amend(booking, caller.channel):
            raise Invalid(Problem("status", gettext_noop("This booking can no longer be changed.")))
        guest = details.validated_guest(guest, caller.channel)
        sold = stay_of(booking)
        if omitted:
            stay = carry_over.fill_extras(omitted, stay, sold)
        quote = quotes.quote(booking.hotel, stay, caller.channel, amending=booking, overrides=overrides)
        _require_price("total", shown_total, quote.total)
        _require_price("fee", shown_fee, quote.terms.fee_so_far)
        if omitted:
            guest = carry_over.fill_guest(omitted, guest, guest_of(booking))
            served_at = dict(booking.hotel.menus.values_list("code", "sittings"))
            quote = replace(quote, stay=carry_over.fill_stay(omitted, stay, quote.stay, sold, served_at))
        steps = steps_for(quote.stay, sold)
        fees = {"fee_state": FEE_STATE.dump(quote.terms.state), "fee": quote.terms.fee_so_far}
        deadline = deadline_for(booking.hotel, caller.channel, quote.stay, sold)
        operations.start(
            booking,
            OperationKind.AMEND,
            caller,
            fingerprint,
            steps,
            deposit_to_collect(booking.hotel, quote, booking) if collect_deposit else NO_DEPOSIT,
            deadline=deadline,
            **fees,
            **operations.target_columns(guest, quote),
        )
        return booking


def cancel(
    booking: Booking,
    caller: Caller,
    *,
    version: int | None = None,
    shown_fee: Decimal | None = None,
    waive_fee: bool = False,
    agreed_fee: Decimal | None = None,
) -> Booking:
    """Store a request to cancel. A pending booking is withdrawn; a cancelled or refused one is left.

    `agreed_fee` takes the place of the booking's terms, as when a booking site's own applied.
    """
    fingerprint = operations.fingerprint_of(OperationKind.CANCEL, caller.body, booking.reference)
    with locks.key_locked(booking.hotel_id, caller.key), locks.booking_locked(booking) as booking:
        if earlier := operations.sent_before(booking.hotel_id, caller, fingerprint):
            return earlier
        running = booking.running_operation()
        if booking.status in (BookingStatus.CANCELLED, BookingStatus.REJECTED) or (
            running and running.kind == OperationKind.CANCEL
        ):
            return booking
        if booking.status == BookingStatus.PENDING:
            withdraw(booking.operations.running().get(), caller.channel, caller.user)
            booking.refresh_from_db()
            return booking
        booking.require_idle(version)
        if not may_cancel(booking, caller.channel):
            raise Invalid(Problem("status", gettext_noop("This booking can no longer be cancelled.")))
        fee = fee_if_cancelled_now(booking) if agreed_fee is None else agreed_fee
        if waive_fee and fee:
            events.record(EventKind.FEE_WAIVED, booking, user=caller.user, details={"amount": str(fee)})
            fee = ZERO
        _require_price("fee", shown_fee, fee)
        steps, rooms = steps_for(stay_of(booking)), list(unit_names(booking, ROOMS).values())
        operations.start(
            booking,
            OperationKind.CANCEL,
            caller,
            fingerprint,
            steps,
            fee=fee,
            rooms=rooms,
            phase=Phase.COMMITTED,
        )
        return booking


def cancel_void(booking: Booking, caller: Caller) -> None:
    """Store a request to cancel a voided booking, whatever has become of its stay. Hold the hotel's lock."""
    assert booking.voided
    fingerprint = operations.fingerprint_of(OperationKind.CANCEL, caller.body, booking.reference)
    operations.start(
        booking, OperationKind.CANCEL, caller, fingerprint, steps_for(stay_of(booking)), phase=Phase.COMMITTED
    )


def cancel_all(
    bookings: Iterable[Booking], caller: Caller, *, waive_fee: bool
) -> list[tuple[Booking, Invalid]]:
    """Cancel each booking that can be, and return the others with why not."""
    refused = []
    for booking in bookings:
        try:
            cancel(booking, replace(caller, key=f"{caller.key} {booking.reference}"), waive_fee=waive_fee)
        except Invalid as refusal:
            refused.append((booking, refusal))
    return refused


def withdraw(request: Operation, channel: Channel, user: User | None = None) -> None:
    """Call off a request to book or amend. Raises Invalid if it has gone through."""
    with operation_locked(request.uuid) as operation:
        if operation.phase == Phase.COMMITTED:
            raise Invalid(
                Problem("", gettext_noop("This request went through before it could be withdrawn."))
            )
        if operation.phase == Phase.TAKING:
            if not may_withdraw(operation, channel):
                raise Invalid(Problem("", gettext_noop("This booking can no longer be changed.")))
            outcomes.begin_undoing(operation, Reason.WITHDRAWN)
            details = {"operation": operation.pk, "by_its_sender": channel == operation.channel}
            events.record(EventKind.WITHDRAWN, operation.booking, user=user, details=details)
            # With nothing to give back, it need not wait for a worker.
            if not operation.outcomes:
                outcomes.finish(operation)
            elif operation.held_until:
                operation.wake()


def may_withdraw(operation: Operation, channel: Channel) -> bool:
    """Say whether the channel may call a request off. Only the desk may, of a change that another sent."""
    is_theirs = operation.kind == OperationKind.BOOK or channel in (operation.channel, Channel.DESK)
    return operation.phase == Phase.TAKING and is_theirs


def may_cancel(booking: Booking, channel: Channel) -> bool:
    """Say whether the channel may cancel. From the day after arrival, a guest has to speak to the hotel."""
    return booking.cancels_free or (booking.status in EXPECTED and may_amend(booking, channel))


def may_amend(booking: Booking, channel: Channel) -> bool:
    if channel == Channel.WEB:
        is_to_come = booking.status == BookingStatus.CONFIRMED and booking.check_in >= booking.hotel.today()
        return is_to_come and not booking.belongs_to_site
    return booking.status in (*EXPECTED, BookingStatus.CHECKED_IN)


def _require_price(field: str, shown: Decimal | None, actual: Decimal) -> None:
    if shown is not None and shown != actual:
        raise PriceChanged(field)
