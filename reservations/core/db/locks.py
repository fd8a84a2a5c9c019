"""Every lock, and the only way into the guarded tables. Order: allowances, key, set-up, hotel."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction

from reservations.bookings.saga.queries import operation_for_step
from reservations.core import booking_log
from reservations.core.db.prepared import server_cursor
from reservations.core.errors import UnknownWork
from reservations.models import Booking, Operation

_KEYS, _HOTELS, _RATE_LIMITS, _SETUPS, _MAIL = 1, 2, 9, 20, 5

# A frozen process loses its locks to the idle timeout before those who wait for it give up.
_AS_SERVICES = """set_config('yado.writer', 'services', true),
    set_config('idle_in_transaction_session_timeout', '10s', true),
    set_config('lock_timeout', '20s', true)"""
_UNSYNCED = ", set_config('synchronous_commit', 'off', true)"
# `writing(durable=False)` for a single statement, which reads this as one of its tables.
WRITING_UNSYNCED = f"(SELECT {_AS_SERVICES}{_UNSYNCED}) AS services"


@contextmanager
def writing(*, durable: bool = True) -> Iterator[None]:
    """A transaction that changes no stock. One that is not durable may be lost in a crash."""
    with _transaction("" if durable else _UNSYNCED, []):
        yield


@contextmanager
def rate_limits_locked(visitor: str, recipient: str) -> Iterator[None]:
    """Requests that count against the same allowance take turns, so none slips past it."""
    # Each kind has a lock space of its own, so colliding hashes cannot reverse the order.
    lock = ", pg_advisory_xact_lock(%s, hashtext(%s))"
    with _transaction(lock * 2, [_RATE_LIMITS, visitor, _RATE_LIMITS + 1, recipient]):
        yield


@contextmanager
def key_locked(hotel_id: int, key: str) -> Iterator[None]:
    """Twins of one request take turns, so the second finds what the first stored."""
    both = ", pg_advisory_xact_lock(%s, hashtext(%s)), pg_advisory_xact_lock_shared(%s, %s::integer)"
    with _transaction(both, [_KEYS, f"{hotel_id} {key}", _SETUPS, hotel_id]):
        yield


@contextmanager
def setup_locked(hotel_id: int) -> Iterator[None]:
    """Also waits for requests that are being stored, which name the hotel's types but hold nothing yet."""
    with (
        _transaction(", pg_advisory_xact_lock(%s, %s::integer)", [_SETUPS, hotel_id]),
        hotel_locked(hotel_id),
    ):
        yield


@contextmanager
def hotel_locked(hotel_id: int) -> Iterator[None]:
    """Whatever changes a hotel's stock, holds or bookings runs alone."""
    with _transaction(", pg_advisory_xact_lock(%s, %s::integer)", [_HOTELS, hotel_id]):
        yield


@contextmanager
def booking_locked(booking: Booking) -> Iterator[Booking]:
    """Yields the booking as it is now, which the caller's copy may not be."""
    with booking_log.about(booking.reference), hotel_locked(booking.hotel_id):
        yield Booking.objects.select_related("hotel").get(pk=booking.pk)


@contextmanager
def operation_locked(operation_id: UUID | str) -> Iterator[Operation]:
    table = Operation._meta.db_table
    lock = f", (SELECT pg_advisory_xact_lock(%s, hotel_id::integer) FROM {table} WHERE uuid = %s)"
    with _transaction(lock, [_HOTELS, str(operation_id)]):
        operation = operation_for_step(operation_id)
        if operation is None:
            raise UnknownWork
        with booking_log.about(operation.booking.reference):
            yield operation


@contextmanager
def mail_claimed(name: str) -> Iterator[bool]:
    """Yields False if another sender has it. It needs no transaction, and ends with a sender that dies."""
    with server_cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s, hashtext(%s))", [_MAIL, name])
        (claimed,) = cursor.fetchone()
        try:
            yield claimed
        finally:
            if claimed:
                cursor.execute("SELECT pg_advisory_unlock(%s, hashtext(%s))", [_MAIL, name])


@contextmanager
def _transaction(more_sql: str, params: list[int | str]) -> Iterator[None]:
    with transaction.atomic():
        with server_cursor() as cursor:
            cursor.execute(f"SELECT {_AS_SERVICES}{more_sql}", params)
        yield
