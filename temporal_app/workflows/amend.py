import contextlib

from temporalio import workflow

from temporal_app.workflows.saga import COMPENSATED_ERRORS, Saga

with workflow.unsafe.imports_passed_through():
    from temporal_app.messages import Job, Progress


@workflow.defn(name="amend")
class AmendWorkflow(Saga):
    """Take what is new, switch, then give back what is not needed: the old part, or else the new."""

    @workflow.run
    async def run(self, job: Job) -> Progress:
        with contextlib.suppress(*COMPENSATED_ERRORS):
            for step in job.steps:
                await self.reserve(step)
            await self.confirm()
        return await self.release_and_settle()
