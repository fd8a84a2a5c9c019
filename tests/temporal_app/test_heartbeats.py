"""Work that gets somewhere may take long. Work that hangs is noticed, though its worker is alive."""

import asyncio
import threading
import time
import uuid
from datetime import timedelta

import pytest
from temporalio import activity, workflow
from temporalio.exceptions import ApplicationError
from temporalio.testing import ActivityEnvironment
from temporalio.worker import Worker

from reservations.core.background import heartbeat
from reservations.imports import uploads
from reservations.imports.options import ImportOptions
from reservations.monitoring import audit
from temporal_app.activities.base import Activities
from temporal_app.database import Threads
from temporal_app.failures import Fault
from temporal_app.workflows.calls import ONCE, call
from tests.builders import book, make_hotel
from tests.imports import sheets
from tests.mail.outbox import send_due
from tests.stack.running import eventually

SILENCE_SECONDS = 2


WAKE = threading.Event()


class LongActivities(Activities):
    @activity.defn
    async def work(self, hangs: bool) -> None:
        def keep_beating():
            for _ in heartbeat.beating(range(SILENCE_SECONDS * 20)):
                time.sleep(0.1)

        await self.run(WAKE.wait, 30) if hangs else await self.run(keep_beating)


@workflow.defn(sandboxed=False)
class Long:
    @workflow.run
    async def run(self, hangs: bool) -> str:
        try:
            await call(
                LongActivities.work,
                hangs,
                ONCE,
                timedelta(hours=12),
                silence=timedelta(seconds=SILENCE_SECONDS),
            )
        except Fault as fault:
            return str(fault)
        return "finished"


@pytest.fixture(autouse=True)
def beats_are_not_thinned_out(monkeypatch):
    monkeypatch.setattr(heartbeat, "INTERVAL_SECONDS", 0)


def test_a_hung_thread_times_out_and_one_that_beats_does_not(workflows):
    threads, queue = Threads("test", 2), str(uuid.uuid4())

    async def run_both():
        async with Worker(
            workflows.client, task_queue=queue, workflows=[Long], activities=LongActivities(threads).all()
        ):
            runs = (
                workflows.client.execute_workflow(Long.run, hangs, id=f"{queue} {hangs}", task_queue=queue)
                for hangs in (True, False)
            )
            results = await asyncio.gather(*runs)
            WAKE.set()
            return results

    assert asyncio.run(run_both()) == ["TimeoutError", "finished"]
    threads.close()


def beats_during(work, *args):
    beats = []
    with heartbeat.sent_to(lambda: beats.append(1)):
        work(*args)
    return len(beats)


def test_an_import_beats_for_each_row_that_it_reads_plans_and_books(db, admin_user):
    def beats_for(rows):
        content = sheets.file_of(*(sheets.row(number, number + 1) for number in range(rows)))
        upload = uploads.receive(make_hotel(), admin_user, "rows.csv", content)
        uploads.start(upload, ImportOptions())
        return beats_during(uploads.run_import, upload.pk, lambda: False)

    assert beats_for(6) - beats_for(2) >= 3 * 4


def test_mail_beats_for_each_message_and_the_audit_for_each_check(db, settings, tmp_path):
    settings.MAIL_FOLDER, hotel = tmp_path, make_hotel()
    book(hotel), book(hotel)
    assert (beats_during(send_due), beats_during(audit.findings)) == (2, len(audit.CHECKS))


def test_retries_of_work_that_hangs_leave_threads_for_other_work():
    threads, wake = Threads("test", 3), threading.Event()
    limited, others = Activities(threads, most_threads=2), Activities(threads)

    async def hang_then_work():
        hung = [asyncio.create_task(limited.run(wake.wait, 30)) for _ in range(2)]
        await asyncio.sleep(0)
        await others.run(eventually, lambda: limited._share._value == 0)
        with pytest.raises(ApplicationError, match="ThreadsHung"):
            await limited.run(wake.wait, 30)
        assert await others.run(int, "1") == 1
        wake.set()
        await asyncio.gather(*hung)
        assert await limited.run(int, "2") == 2

    asyncio.run(ActivityEnvironment().run(hang_then_work))
    threads.close()
