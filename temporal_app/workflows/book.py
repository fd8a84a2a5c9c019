from temporalio import workflow

from temporal_app.workflows.saga import SagaWorkflow

with workflow.unsafe.imports_passed_through():
    from reservations.core.states import OperationKind
    from temporal_app.messages import Job, Progress


@workflow.defn(name="book")
class BookWorkflow(SagaWorkflow):
    """Makes a new booking, or gives back all that it took."""

    @workflow.run
    async def run(self, job: Job) -> Progress:
        return await self.run_as(OperationKind.BOOK)
