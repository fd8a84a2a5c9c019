"""The moves that booking, amending and cancelling are made of."""

import asyncio
import contextlib
from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import WorkflowAlreadyStartedError

from temporal_app.workflows.calls import ATTEMPT_TIMEOUT, UNTIL_DONE, call, call_locally

with workflow.unsafe.imports_passed_through():
    from reservations.core.errors import BusinessError, StockBusy, UnknownWork
    from reservations.core.states import Outcome, Reason, Step
    from temporal_app import messages
    from temporal_app.failures import Fault
    from temporal_app.messages import FailedRelease, Job, Progress, Release, Reservation

# Whatever stops the forward steps. Cancellation is not an Exception.
COMPENSATED_ERRORS = (BusinessError, Fault, asyncio.CancelledError)
FIRST_PAUSE, LONGEST_PAUSE = timedelta(milliseconds=100), timedelta(seconds=1)
# Time lost to an outage is not held against a request that waits for stock.
LONGEST_ROUND = timedelta(seconds=3)


class Saga:
    @workflow.init
    def __init__(self, job: Job) -> None:
        self.job = job
        self.state = Progress()
        self.to_release: list[Step] = []

    @workflow.query
    def progress(self) -> Progress:
        return self.state

    async def reserve(self, step: Step) -> None:
        # Registered first, because a step can commit and lose its reply.
        self.to_release.append(step)
        self.state.doing = f"reserve {step}"
        patience, pause = timedelta(seconds=self.job.policy.stock_wait_seconds), FIRST_PAUSE
        while True:
            began = workflow.now()
            try:
                request = Reservation(self.job.operation_id, step, may_wait=patience > timedelta(0))
                if await self._forward(messages.RESERVE, request) == Outcome.DONE:
                    self.state.reserved.append(step)
                return
            except StockBusy:
                self.state.doing = f"wait for {step}"
            await workflow.sleep(pause)
            patience -= min(workflow.now() - began, LONGEST_ROUND)
            pause = min(pause * 2, LONGEST_PAUSE)

    async def confirm(self) -> None:
        self.state.doing = "confirm"
        await self._forward(messages.CONFIRM, self.job.operation_id)

    def end(self, reason: Reason | None = None) -> Progress:
        self.state.doing, self.state.success, self.state.reason = "finished", reason is None, reason
        return self.state

    async def release_and_settle(self) -> Progress:
        """Runs to its end however often the workflow is cancelled."""
        task = asyncio.create_task(self._release_and_settle())
        while not task.done():
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.shield(task)
        return task.result()

    async def _forward(self, name: str, argument: object) -> object:
        policy = self.job.policy
        return await call_locally(name, argument, policy.quick_retries, policy.attempt_timeout)

    async def _release_and_settle(self) -> Progress:
        if self.job.policy.parallel_undo:
            await asyncio.gather(*map(self._release, reversed(self.to_release)))
        else:
            for step in reversed(self.to_release):
                await self._release(step)
        self.state.doing = "settle"
        try:
            reason = await call_locally(messages.SETTLE, self.job.operation_id, UNTIL_DONE, ATTEMPT_TIMEOUT)
        except UnknownWork:
            reason = Reason.SYSTEM_ERROR
        return self.end(Reason(reason) if reason else None)

    async def _release(self, step: Step) -> None:
        self.state.doing = f"release {step}"
        release, policy = Release(self.job.operation_id, step), self.job.policy
        try:
            if (
                await call(messages.RELEASE, release, policy.quick_retries, policy.attempt_timeout)
                == Outcome.DONE
            ):
                self.state.undone.append(step)
        except Fault as fault:
            await self._hand_over(FailedRelease(release, str(fault)))
        except UnknownWork:
            pass

    async def _hand_over(self, failed: FailedRelease) -> None:
        self.state.dead_lettered.append(failed.release.step)
        with contextlib.suppress(WorkflowAlreadyStartedError):
            await workflow.start_child_workflow(
                messages.DEAD_LETTER_WORKFLOW,
                failed,
                id=failed.release.dead_letter_workflow_id,
                parent_close_policy=workflow.ParentClosePolicy.ABANDON,
                cancellation_type=workflow.ChildWorkflowCancellationType.ABANDON,
            )
