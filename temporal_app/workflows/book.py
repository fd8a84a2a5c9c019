from temporalio import workflow

from temporal_app.workflows.saga import COMPENSATED_ERRORS, Saga

with workflow.unsafe.imports_passed_through():
    from temporal_app.messages import Job, Progress


@workflow.defn(name="book")
class BookWorkflow(Saga):
    """Room, dinner, parking, confirm; or else give them back in reverse."""

    @workflow.run
    async def run(self, job: Job) -> Progress:
        try:
            for step in job.steps:
                await self.reserve(step)
            await self.confirm()
        except COMPENSATED_ERRORS:
            return await self.release_and_settle()
        return self.end()
