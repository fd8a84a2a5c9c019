from temporalio import workflow

from temporal_app.workflows.saga import SagaWorkflow

with workflow.unsafe.imports_passed_through():
    from reservations.core.states import OperationKind
    from temporal_app.messages import Job, Progress


@workflow.defn(name="cancel")
class CancelWorkflow(SagaWorkflow):
    """Gives back all that a booking holds."""

    @workflow.run
    async def run(self, job: Job) -> Progress:
        return await self.run_as(OperationKind.CANCEL)
