"""The rivals' workflows. This module is read inside Temporal's sandbox."""

from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError


@workflow.defn
class Empty:
    @workflow.run
    async def run(self) -> None:
        pass


@workflow.defn
class Textbook:
    """One ordinary activity for each step, and the undos in reverse."""

    @workflow.run
    async def run(self, operation: str, steps: list[str]) -> None:
        def call(name, *more):
            return workflow.execute_activity(
                name, args=[operation, *more], start_to_close_timeout=timedelta(seconds=30)
            )

        to_undo = []
        try:
            for step in steps:
                to_undo.append(step)
                await call("reserve", step)
            await call("confirm")
        except ActivityError:
            for step in reversed(to_undo):
                await call("release", step)
            await call("settle")
