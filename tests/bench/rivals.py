"""Workers that call Yado's services, and hear of requests through Yado's dispatcher."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from django.conf import settings
from django.db import close_old_connections
from temporalio import activity
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from reservations.bookings.saga import services as saga
from reservations.bookings.saga import settling
from reservations.bookings.saga.in_process import InProcessSaga
from reservations.core.errors import Refused
from reservations.core.states import Queue, Step
from temporal_app import dispatcher, worker
from temporal_app.database import Threads
from temporal_app.queues import TASK_QUEUES
from tests.bench.workflows import Textbook

QUEUE = "textbook"
DEFAULT_ACTIVITY_SLOTS = 100


def _call(service, *arguments):
    close_old_connections()
    try:
        service(*arguments)
    except Refused as refusal:
        raise ApplicationError(refusal.reason, non_retryable=True) from None


@activity.defn
def reserve(operation: str, step: str) -> None:
    _call(saga.reserve, operation, Step(step))


@activity.defn
def confirm(operation: str) -> None:
    _call(saga.confirm, operation)


@activity.defn
def release(operation: str, step: str) -> None:
    _call(saga.release, operation, Step(step))


@activity.defn
def settle(operation: str) -> None:
    _call(settling.settle, operation)


async def textbook():
    async def start(client, operation):
        await client.start_workflow(
            Textbook.run,
            args=[str(operation.uuid), operation.steps],
            id=operation.workflow_id,
            task_queue=QUEUE,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )

    client = await Client.connect(settings.TEMPORAL_ADDRESS)
    # The services queue a mail for each booking, and that is written just as Yado writes it.
    async with (
        worker.working(client, Queue.BACKGROUND),
        Worker(
            client,
            task_queue=QUEUE,
            workflows=[Textbook],
            activities=[reserve, confirm, release, settle],
            activity_executor=ThreadPoolExecutor(DEFAULT_ACTIVITY_SLOTS),
        ),
    ):
        await _dispatch(client, start, dispatcher.MAIL, readers=TASK_QUEUES[Queue.BACKGROUND].readers)


async def services():
    threads = Threads("services", TASK_QUEUES[Queue.BOOKINGS].slots)

    async def start(_, operation):
        threads.run(InProcessSaga(operation).run)

    await _dispatch(None, start)


async def _dispatch(client, start, *more, readers=()):
    await dispatcher.run(
        client, Threads("dispatcher", 2), [replace(dispatcher.OPERATIONS, start=start), *more], readers
    )
