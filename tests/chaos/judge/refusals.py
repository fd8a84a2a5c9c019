"""Nobody is turned away for nothing."""

import math
from collections import Counter, defaultdict

from tests.chaos import inn

# In the order of the steps.
SOLD_OUT = {"room_sold_out": "rooms", "dinner_sold_out": "dinners", "parking_full": "parking"}
# Near a fault, a dead letter may give stock back well after its request has settled.
LINGERING_SECONDS = 60
# Pins and repairs can keep a stay out of a room that is free, so the desk's rooms are never certain.
CERTAIN = Counter(inn.CAPACITY) - Counter({("rooms", "twin"): len(inn.DESK_ROOMS)})


def false_sold_out(record):
    """It fitted throughout, even if everyone else held all that they may have."""
    claims, pinned_at = defaultdict(list), {move.reference: move.sent_at for move in reversed(record.moves)}
    for holder, since, until, needs in _perhaps_held(record):
        for stock, amount in needs.items():
            claims[stock].append((holder, since, until, amount))
    for story in record.stories:
        for request in (one for one in story if one.reason in SOLD_OUT):
            kind, reference = SOLD_OUT[request.reason], request.references[0]
            # A pinned stay needs its own room, however many others are free.
            if kind == "rooms" and pinned_at.get(reference, math.inf) < request.settled_at:
                continue
            if all(
                amount + _most_at_once(claims[stock], story[0].key, request) <= CERTAIN[stock[:2]]
                for stock, amount in inn.needs(request.body).items()
                if stock[0] == kind
            ):
                yield f"false sold out: {request.kind} {request.key} of {reference} got {request.reason}"


def _perhaps_held(record):
    """Yields who, from when, until when and what. Where one holder's spans overlap, the greater counts."""
    for story in record.stories:
        sold = Counter()
        for request in story:
            wanted = Counter() if request.kind == "cancel" else _may_take(request)
            until = request.settled_at + LINGERING_SECONDS * record.has_fault_near(request, "saga")
            yield story[0].key, request.sent_at, until, sold | wanted
            sold = wanted if request.succeeded else sold
            following = next((one.sent_at for one in story if one.sent_at > request.sent_at), math.inf)
            yield story[0].key, request.settled_at, following, sold
    # The hotel hears of a site's change late, and says so only of a cancellation.
    cancelled_at = {
        record.by_reference[message["data"]["reference"]]["source_reference"]: message["heard_at"]
        for message in record.messages or ()
        if message["type"] == "booking.cancelled" and message["data"]["reference"] in record.by_reference
    }
    for sale in record.sales:
        yield sale.code, sale.sold_at, cancelled_at.get(sale.code, math.inf), inn.needs(sale.stay)


def _may_take(request):
    """A new booking that is sold out took only the steps before that one."""
    kinds = list(SOLD_OUT.values())
    if request.kind == "book" and request.reason in SOLD_OUT:
        kinds = kinds[: kinds.index(SOLD_OUT[request.reason])]
    return Counter({stock: amount for stock, amount in inn.needs(request.body).items() if stock[0] in kinds})


def _most_at_once(claims, asker, request):
    """The most that others may have held at one moment while the request ran."""

    def held_at(moment):
        held = Counter()
        for holder, since, until, amount in claims:
            if holder != asker and since <= moment <= until:
                held[holder] = max(held[holder], amount)
        return held.total()

    starts = [since for _, since, _, _ in claims if request.sent_at < since <= request.settled_at]
    return max(map(held_at, [request.sent_at, *starts]))


def without_cause(record):
    for request in record.requests:
        if request.reason and request.reason not in SOLD_OUT and not _has_cause(request, record):
            yield f"no cause: {request.kind} {request.key} of {request.references[0]} got {request.reason}"


def _has_cause(request, record):
    match request.reason:
        case "system_error":
            return record.has_fault_near(request, "saga")
        case "payment_unavailable":
            return request.payer and record.has_fault_near(request, "saga", "stripe")
        case "payment_lapsed" if request.payer in ("willing", "leaving"):
            return record.has_fault_near(request, "saga", "stripe", "web")
        case "payment_lapsed":
            return request.payer
    return (request.reason, request.payer) == ("withdrawn", "leaving")
