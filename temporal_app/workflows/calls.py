"""Calls activities by typed reference, and raises their failures as our own errors."""

from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import FailureError

with workflow.unsafe.imports_passed_through():
    from temporal_app.failures import from_temporal

Argument = TypeVar("Argument")
Result = TypeVar("Result")

ONCE = RetryPolicy(maximum_attempts=1)
# For bookkeeping that must not be dropped. The short ceiling ends it soon after an outage does.
UNTIL_DONE = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_interval=timedelta(seconds=5))
ATTEMPT_TIMEOUT = timedelta(seconds=30)
# One transaction sends no heartbeat. If it takes longer than this, its worker is probably dead.
SHORT_SILENCE = timedelta(seconds=8)
# Longer waits between attempts become timers, so that queries and cancellation get through.
LOCAL_RETRY_THRESHOLD = timedelta(milliseconds=500)


async def call(
    activity: Callable[[Any, Argument], Awaitable[Result]],
    argument: Argument,
    retries: RetryPolicy,
    timeout: timedelta = ATTEMPT_TIMEOUT,
    *,
    silence: timedelta = SHORT_SILENCE,
) -> Result:
    """Run an ordinary activity. An attempt fails after `timeout`, or after `silence` with no heartbeat."""
    return await _translated(
        workflow.execute_activity_method(
            activity,
            argument,
            start_to_close_timeout=timeout,
            heartbeat_timeout=silence,
            retry_policy=retries,
        )
    )


async def call_locally(
    activity: Callable[[Any, Argument], Awaitable[Result]],
    argument: Argument,
    retries: RetryPolicy,
    timeout: timedelta,
) -> Result:
    """Run a local activity. That saves the trips to the server, but it runs again if the worker dies."""
    return await _translated(
        workflow.execute_local_activity_method(
            activity,
            argument,
            start_to_close_timeout=timeout,
            retry_policy=retries,
            local_retry_threshold=LOCAL_RETRY_THRESHOLD,
        )
    )


async def _translated(activity: Awaitable[Result]) -> Result:
    try:
        return await activity
    except FailureError as failure:
        raise from_temporal(failure) from None
