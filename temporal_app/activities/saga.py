"""The saga's activities: each is one call of a service."""

import datetime as dt
from collections.abc import Callable
from typing import Any

from temporalio import activity

from reservations.bookings.saga import dead_letters, settling
from reservations.bookings.saga import services as saga
from reservations.core.states import Outcome, Reason
from temporal_app import messages
from temporal_app.database import Threads
from temporal_app.messages import FailedRelease, Release, Reservation


class SagaActivities:
    def __init__(self, threads: Threads) -> None:
        self._run = threads.run_as_activity

    def all(self) -> list[Callable[..., Any]]:
        return [
            self.reserve,
            self.confirm,
            self.release,
            self.settle,
            self.open_letter,
            self.record_failed_retry,
        ]

    @activity.defn(name=messages.RESERVE)
    async def reserve(self, request: Reservation) -> Outcome:
        return await self._run(saga.reserve, request.operation_id, request.step, may_wait=request.may_wait)

    @activity.defn(name=messages.CONFIRM)
    async def confirm(self, operation_id: str) -> None:
        await self._run(saga.confirm, operation_id)

    @activity.defn(name=messages.RELEASE)
    async def release(self, request: Release) -> Outcome:
        return await self._run(saga.release, request.operation_id, request.step)

    @activity.defn(name=messages.SETTLE)
    async def settle(self, operation_id: str) -> Reason | None:
        return await self._run(settling.settle, operation_id)

    @activity.defn(name=messages.OPEN_DEAD_LETTER)
    async def open_letter(self, failed: FailedRelease) -> float | None:
        return await self._seconds_to_wait(dead_letters.take_over, failed)

    @activity.defn(name=messages.RECORD_FAILED_RETRY)
    async def record_failed_retry(self, failed: FailedRelease) -> float | None:
        return await self._seconds_to_wait(dead_letters.record_failure, failed)

    async def _seconds_to_wait(
        self, service: Callable[..., dt.timedelta | None], failed: FailedRelease
    ) -> float | None:
        wait = await self._run(service, failed.release.operation_id, failed.release.step, failed.error)
        return None if wait is None else wait.total_seconds()
