"""Books an uploaded file. The dispatcher starts a new run for as long as the import is unfinished."""

from datetime import timedelta

from temporalio import workflow

from temporal_app.workflows.calls import UNTIL_DONE, call

with workflow.unsafe.imports_passed_through():
    from temporal_app.activities.imports import ImportActivities

LONGEST_IMPORT = timedelta(hours=12)
# An import beats at each row. Opening the largest workbook, or waiting for the hotel's lock, takes less.
SILENCE = timedelta(seconds=60)


@workflow.defn(name="import")
class ImportWorkflow:
    @workflow.run
    async def run(self, import_id: int) -> None:
        await call(ImportActivities.carry_on_import, import_id, UNTIL_DONE, LONGEST_IMPORT, silence=SILENCE)
