"""The receiver heard of everything that happened, under one id each, and of nothing else."""

from collections import Counter

from tests.chaos import inn
from tests.chaos.judge.sites import bookings_by_code
from tests.chaos.record import promise

TYPES = {
    ("book", True): "booking.confirmed",
    ("book", False): "booking.refused",
    ("amend", True): "booking.amended",
    ("amend", False): "booking.amendment_refused",
    ("cancel", True): "booking.cancelled",
}
SIGNS = {"payment.received": 1, "payment.refunded": -1}


def untold(record):
    if record.messages is None:
        return
    heard, money = Counter(), Counter()
    for message in record.messages:
        heard[message["data"]["reference"], message["type"]] += 1
        money[message["data"]["reference"]] += SIGNS.get(message["type"], 0) * int(
            message["data"].get("amount", 0)
        )
    for reference, name, least, most in _due(record):
        if not least <= (count := heard[reference, name]) <= most:
            yield f"webhook: {name} of {reference} came {count} times, not {least}"
    for reference in money.keys() | record.kept.keys():
        if money[reference] != record.kept[reference]:
            yield f"webhook: {reference} was said to keep {money[reference]}, not {record.kept[reference]}"


def _due(record):
    """Yields a booking, a type of message, and the least and the most that there should be."""
    for story in (story for story in record.stories if story[0].references):
        ends = Counter(TYPES.get((one.kind, one.succeeded)) for one in story if one.outcome)
        ends["payment.received"] = int(story[0].has_paid)
        # An amendment that changes nothing sends nothing.
        same = sum(
            one.kind == "amend"
            and one.succeeded
            and inn.needs(one.body) == inn.needs(promise(story[:index])[1])
            for index, one in enumerate(story)
        )
        for name in (*TYPES.values(), "payment.received"):
            yield story[0].references[0], name, ends[name] - same * (name == "booking.amended"), ends[name]
    # Only a site's latest revision counts, so the hotel may never have seen the earlier ones.
    revisions, here = Counter(sale.code for sale in record.sales), bookings_by_code(record)
    for code, sale in record.last_sales.items():
        for reference, status in ((booking["reference"], booking["status"]) for booking in here[code]):
            yield reference, "booking.oversold", int(status == "overbooked"), revisions[code]
            yield reference, "booking.confirmed", int(not sale.is_cancelled), 1
            yield reference, "booking.amended", 0, revisions[code] - 1
            yield reference, "booking.cancelled", int(sale.is_cancelled), int(sale.is_cancelled)
