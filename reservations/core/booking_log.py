"""Log lines about bookings. They give the reference and the outcome, and nothing about the guest."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from django.db import transaction

if TYPE_CHECKING:
    from reservations.models import Operation

# Only web servers and workers enable this logger, so an import or the sample data prints no line per row.
logger = logging.getLogger("bookings")

ABOUT = "About booking "


def log(operation: "Operation") -> None:
    """Log that an operation was requested, or how it ended.

    Call it in the transaction that stores or ends the operation. Nothing is logged unless that commits.
    """
    reference = operation.booking.reference
    fields: dict[str, object] = {
        "booking": reference,
        "workflow": operation.workflow_id,
        "kind": operation.kind,
    }
    if operation.settled_at:
        seconds = round((operation.settled_at - operation.created_at).total_seconds(), 3)
        outcome = operation.reason or operation.state
        fields |= {"outcome": outcome, "seconds": seconds}
        news = f"{outcome} after {seconds:.2f} s"
    else:
        news = "requested"
    transaction.on_commit(partial(logger.info, "%s %s: %s", reference, operation.kind, news, extra=fields))


@contextmanager
def about(reference: str) -> Iterator[None]:
    """Add the booking's reference, as a note for the log, to any exception that leaves this block."""
    try:
        yield
    except Exception as error:
        error.add_note(ABOUT + reference)
        raise
