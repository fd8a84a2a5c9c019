from temporalio import workflow

from temporal_app.workflows.saga import Saga

with workflow.unsafe.imports_passed_through():
    from temporal_app.messages import Job, Progress


@workflow.defn(name="cancel")
class CancelWorkflow(Saga):
    @workflow.run
    async def run(self, job: Job) -> Progress:
        self.to_release = list(job.steps)
        return await self.release_and_settle()
