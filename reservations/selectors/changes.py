"""Lets another system follow a hotel's bookings without missing a change."""

import datetime as dt

from django.db import connection


def settled_until() -> dt.datetime:
    """Every change stamped before this moment is visible to a read that starts afterwards.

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
