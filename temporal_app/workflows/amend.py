from temporalio import workflow

from temporal_app.workflows.saga import SagaWorkflow

with workflow.unsafe.imports_passed_through():
    from reservations.core.states import OperationKind
    from temporal_app.messages import Job, Progress


@workflow.defn(name="amend")
class AmendWorkflow(SagaWorkflow):
    """Takes what is new, switches, then gives back what is not needed: the old part, or else the new."""

    @workflow.run
    async def run(self, job: Job) -> Progress:
        return await self.run_as(OperationKind.AMEND)
