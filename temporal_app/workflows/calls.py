"""How workflows call activities. Each raises our own errors, by way of `from_temporal`."""

from collections.abc import Awaitable
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import FailureError

with workflow.unsafe.imports_passed_through():
    from temporal_app.failures import from_temporal

ONCE = RetryPolicy(maximum_attempts=1)
# For bookkeeping that must not be dropped. The short ceiling ends it soon after an outage does.
UNTIL_DONE = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_interval=timedelta(seconds=5))
ATTEMPT_TIMEOUT = timedelta(seconds=30)
# Notices a dead worker without waiting out the whole attempt.
HEARTBEAT_TIMEOUT = timedelta(seconds=8)
# Longer waits between attempts become timers, so that queries and cancellation get through.
LOCAL_RETRY_THRESHOLD = timedelta(milliseconds=500)


async def call(
    name: str, argument: object, retries: RetryPolicy, timeout: timedelta = ATTEMPT_TIMEOUT
) -> Any:
    return await _translated(
        workflow.execute_activity(
            name,
            argument,
            start_to_close_timeout=timeout,
            heartbeat_timeout=HEARTBEAT_TIMEOUT,
            retry_policy=retries,
        )
    )


async def call_locally(name: str, argument: object, retries: RetryPolicy, timeout: timedelta) -> Any:
    """Saves the round trips to the server, but runs again if the worker dies before it reports."""
    return await _translated(
        workflow.execute_local_activity(
            name,
            argument,
            start_to_close_timeout=timeout,
            retry_policy=retries,
            local_retry_threshold=LOCAL_RETRY_THRESHOLD,
        )
    )


async def _translated(activity: Awaitable[Any]) -> Any:
    try:
        return await activity
    except FailureError as failure:
        raise from_temporal(failure) from None
