"""Consistent reads while other transactions are open."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def snapshot() -> Iterator[None]:
    """Make every read in the block see the database at one moment. Start it outside a transaction."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


def settled_until() -> dt.datetime:
    """Return a moment before which every change to a booking is visible to any later read.

    A trigger stamps `updated_at` when the row is written, and the commit may come much later. So the
    moment is not now, but the start of the oldest transaction that is still open.
    """
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT least(statement_timestamp(), min(xact_start)) FROM pg_stat_activity
            WHERE datname = current_database() AND backend_type = 'client backend'
            """
        )
        moment: dt.datetime = cursor.fetchone()[0]
    return moment
