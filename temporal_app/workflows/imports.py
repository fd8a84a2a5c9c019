"""Books an uploaded file. The dispatcher starts a new run for as long as the import is unfinished."""

from datetime import timedelta

from temporalio import workflow

from temporal_app.workflows.calls import UNTIL_DONE, call

with workflow.unsafe.imports_passed_through():
    from temporal_app import messages

# Heartbeats notice a dead worker long before this.
LONGEST_IMPORT = timedelta(hours=12)


@workflow.defn(name="import")
class ImportWorkflow:
    @workflow.run
    async def run(self, import_id: int) -> None:
        await call(messages.CARRY_ON_IMPORT, import_id, UNTIL_DONE, LONGEST_IMPORT)
