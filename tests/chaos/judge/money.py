"""What Stripe has kept is what the guests owe, and what the folios say."""

from tests.chaos import inn


def not_as_promised(record):
    for story in (story for story in record.stories if story[0].references):
        first, stays = story[0], [one.body for one in story if one.succeeded and one.kind != "cancel"]
        if booking := record.by_reference.get(reference := first.references[0]):
            taken, fee = inn.deposit(first.body) * first.has_paid, int(booking["cancellation_fee"])
            if booking["status"] == "cancelled" and stays and fee != inn.cancellation_fee(stays):
                yield f"fee: {reference} was charged {fee}, not {inn.cancellation_fee(stays)}"
            should_keep = {"rejected": 0, "cancelled": min(taken, fee)}.get(booking["status"], taken)
            if record.kept[reference] != should_keep:
                yield f"money: Stripe has {record.kept[reference]} of {reference}, not {should_keep}"
            if first.body.get("collect_deposit") and first.succeeded and not first.has_paid:
                yield f"unpaid: {reference} was confirmed without its deposit"
            if first.has_paid and first.reason == "payment_lapsed":
                yield f"turned away: {reference} was paid before its page closed"


def not_on_the_folio(record):
    for reference in record.kept.keys() | record.by_reference.keys():
        paid = int(record.by_reference.get(reference, {}).get("paid", 0))
        if paid != record.kept[reference]:
            yield f"folio: {reference} shows {paid}, and Stripe has {record.kept[reference]}"
