"""Whether it is worth waiting for stock that other bookings may give back.

Every waiting request asks this again and again under the hotel's lock. So it takes a fixed number of queries:
were it more for each rival, the waiters would crowd out the very operations that they wait for.
"""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from django.conf import settings
from django.db.models import Count, Sum
from django.utils import timezone

from reservations.core import stored
from reservations.core.dates import nights_between
from reservations.core.states import HOLDING, DeadLetterState, OperationKind, OperationState, Phase, Step
from reservations.core.stay import Demand, Stay, demand
from reservations.inventory import availability
from reservations.models import UNIT_KINDS, BookedDinner, DeadLetter, DinnerHold, Operation

ByBooking = defaultdict[int, Demand]


def may_fit_later(operation: Operation, step: Step, wanted: Stay, *, untried: bool = False) -> bool:
    """Whether a request that does not fit now would, were all unsettled stock given back.

    One that is `untried` may well fit now, so the answer is yes only if the counts rule that out.
    """
    hotel_id, first, leaving = operation.hotel_id, wanted.check_in, wanted.check_out
    needed = demand(wanted, step) - availability.held(step, hotel_id, booking=operation.booking_id)
    unsettled = _unsettled(operation, step, first, leaving)
    if not unsettled & needed:
        return False
    left = availability.left(step, hotel_id, first, leaving)
    return needed <= left + unsettled and not (untried and needed <= left)


def _unsettled(asking: Operation, step: Step, first: dt.date, leaving: dt.date) -> Demand:
    """Stock that other bookings hold on these nights, but may soon give back."""
    others = Operation.objects.filter(hotel_id=asking.hotel_id).exclude(booking_id=asking.booking_id)
    soon = timezone.now() + dt.timedelta(seconds=settings.SAGA_STOCK_WAIT_SECONDS)
    letters = DeadLetter.objects.filter(
        operation__in=others, step=step, state=DeadLetterState.RETRYING, next_attempt_at__lte=soon
    )
    running = others.running().defer("lines", "guest")
    in_doubt = {
        *running.values_list("booking_id", flat=True),
        *letters.values_list("operation__booking", flat=True),
    }
    held = _held(step, in_doubt, night__gte=first, night__lt=leaving)
    if not held:
        return Counter()
    sold = _sold(step, list(held))
    changing = {one.booking_id: one for one in running.filter(booking_id__in=list(sold))}
    # An amendment that is waiting for the asker gives nothing back until the asker has its answer.
    stuck = _waiting_for(asking) if any(one.waiting for one in changing.values()) else set()
    loose: Demand = Counter()
    for booking_id, holds in held.items():
        change = None if booking_id in stuck else changing.get(booking_id)
        loose += holds - _certain(sold[booking_id], change, step)
    return loose


def _certain(sold: Demand, running: Operation | None, step: Step) -> Demand:
    """What a booking keeps however its running operation ends."""
    if running and running.kind == OperationKind.CANCEL:
        return Counter()
    if running and running.phase == Phase.TAKING:
        return sold & demand(stored.STAY.load(running.stay), step)
    return sold


def _waiting_for(asking: Operation) -> set[int]:
    """The bookings whose operation needs the asker's stock, itself or by way of others who are waiting."""
    waiting = Operation.objects.filter(
        hotel_id=asking.hotel_id, state=OperationState.RUNNING, phase=Phase.TAKING, waiting=True
    ).exclude(pk=asking.pk)
    # Only one that has been sold something, or has taken a step, holds anything to wait for.
    waiters = (
        waiting.exclude(kind=OperationKind.BOOK, ledger=None)
        .defer("lines", "guest")
        .prefetch_related("ledger")
    )
    wanted = {waiter: stored.STAY.load(waiter.stay) for waiter in waiters}
    bookings = [asking.booking_id, *(waiter.booking_id for waiter in wanted)]

    @cache
    def stock(step: Step) -> tuple[ByBooking, ByBooking, Demand]:
        first = min(stay.check_in for stay in wanted.values())
        leaving = max(stay.check_out for stay in wanted.values())
        return (
            _held(step, bookings),
            _sold(step, bookings),
            availability.left(step, asking.hotel_id, first, leaving),
        )

    @cache
    def in_doubt(holder: Operation, step: Step) -> Demand:
        held, sold, _ = stock(step)
        return held[holder.booking_id] - _certain(sold[holder.booking_id], holder, step)

    @cache
    def shortfall(waiter: Operation) -> tuple[Step, Demand]:
        passed = {entry.step for entry in waiter.ledger.all()}
        step = next(Step(step) for step in waiter.steps if step not in passed)
        held, _, left = stock(step)
        return step, demand(wanted[waiter], step) - held[waiter.booking_id] - left

    chain = [asking]
    for holder in chain:
        for waiter in wanted:
            step, short = shortfall(waiter)
            if waiter not in chain and short & in_doubt(holder, step):
                chain.append(waiter)
    return {link.booking_id for link in chain[1:]}


def _held(step: Step, bookings: Collection[int], **filters: Any) -> ByBooking:
    if step == Step.DINNER:
        holds = DinnerHold.objects.filter(booking_id__in=bookings, **filters)
        return _by_booking(holds.values_list("booking_id", "menu__code", "night", "portions"))
    holds = UNIT_KINDS[step].holds.objects.filter(booking_id__in=bookings, **filters)
    return _by_booking(holds.values_list("booking_id", "unit__type__code", "night").annotate(Count("id")))


def _sold(step: Step, bookings: Collection[int]) -> ByBooking:
    live = {"booking_id__in": bookings, "booking__status__in": HOLDING}
    if step == Step.DINNER:
        dinners = BookedDinner.objects.filter(**live).values_list("booking_id", "menu__code", "night")
        return _by_booking(dinners.annotate(Sum("portions")))
    lines = UNIT_KINDS[step].lines.objects.filter(**live)
    return _by_booking(
        (booking_id, code, night, 1)
        for booking_id, code, first, leaving in lines.values_list(
            "booking_id", "type__code", "check_in", "check_out"
        )
        for night in nights_between(first, leaving)
    )


def _by_booking(rows: Iterable[tuple[int, str, dt.date, int]]) -> ByBooking:
    amounts: ByBooking = defaultdict(Counter)
    for booking_id, code, night, amount in rows:
        amounts[booking_id][code, night] += amount
    return amounts
