"""The rivals' workflows. This module is read inside Temporal's sandbox."""

from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError

with workflow.unsafe.imports_passed_through():
    from reservations.bookings.saga.flow import Saga
    from reservations.core.states import OperationKind


@workflow.defn
class Empty:
    @workflow.run
    async def run(self) -> None:
        pass


@workflow.defn
class Textbook(Saga):
    """One ordinary activity for each call."""

    compensated_errors = (ActivityError,)

    @workflow.run
    async def run(self, operation: str, steps: list[str]) -> None:
        self.operation = operation
        await self.carry_out(OperationKind.BOOK, steps)

    async def reserve(self, step):
        await self._call("reserve", step)

    async def confirm(self):
        await self._call("confirm")

    async def release(self, step):
        await self._call("release", step)

    async def settle(self):
        await self._call("settle")

    def _call(self, name, *more):
        return workflow.execute_activity(
            name, args=[self.operation, *more], start_to_close_timeout=timedelta(seconds=30)
        )
