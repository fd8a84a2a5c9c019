from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from temporal_app.workflows.calls import call

with workflow.unsafe.imports_passed_through():
    from temporal_app import messages

RETRIES = RetryPolicy(initial_interval=timedelta(seconds=10), maximum_attempts=5)


@workflow.defn(name="audit")
class AuditWorkflow:
    """Returns how many checks failed. What they found is in the database."""

    @workflow.run
    async def run(self) -> int:
        failed: int = await call(messages.AUDIT, None, RETRIES, timedelta(minutes=10))
        return failed
