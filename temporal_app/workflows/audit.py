from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from temporal_app.workflows.calls import call

with workflow.unsafe.imports_passed_through():
    from temporal_app.activities.audit import AuditActivities

RETRIES = RetryPolicy(initial_interval=timedelta(seconds=10), maximum_attempts=5)
LONGEST_AUDIT = timedelta(minutes=10)
# The audit beats before each check, which reads whole tables.
SILENCE = timedelta(minutes=5)


@workflow.defn(name="audit")
class AuditWorkflow:
    """Runs the audit, and returns how many checks failed. What they found is in the database."""

    @workflow.run
    async def run(self) -> int:
        return await call(AuditActivities.audit, None, RETRIES, LONGEST_AUDIT, silence=SILENCE)
