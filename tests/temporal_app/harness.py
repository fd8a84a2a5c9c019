"""Injects faults into the services that a worker in this process calls, and asks Temporal what it saw."""

import asyncio
import math
import threading
import uuid
from contextlib import suppress

from temporalio.service import RPCError, RPCStatusCode

from reservations.bookings.saga import dead_letters, settling
from reservations.bookings.saga import services as saga
from reservations.core.states import Queue, Step
from temporal_app.client import connect, policy
from temporal_app.messages import Job, Release
from tests.builders import GUEST
from tests.stack.running import eventually

SERVICES = {
    "reserve": saga,
    "confirm": saga,
    "release": saga,
    "settle": settling,
    "take_over": dead_letters,
}


class Gate:
    def __init__(self):
        self.reached, self.opened, self.passed = threading.Event(), threading.Event(), threading.Event()

    def wait_until_reached(self):
        assert self.reached.wait(60)

    def open(self):
        """Returns once the call that was held up has finished."""
        self.opened.set()
        assert self.passed.wait(60)


class Faults:
    """A call is named by its service and step, such as "release room", or "confirm"."""

    def __init__(self, monkeypatch):
        self.calls, self._failures, self._gates, self._all_gates = [], {}, {}, []
        for name, module in SERVICES.items():
            monkeypatch.setattr(module, name, self._watched(name, getattr(module, name)))

    def fail(self, call, times=math.inf, *, after_commit=False):
        self._failures[call] = (self.calls.count(call) + times, after_commit)

    def heal(self):
        self._failures.clear()

    def hold(self, call):
        """The next such call stops before it begins, until the gate is opened."""
        self._gates[call] = gate = Gate()
        self._all_gates.append(gate)
        return gate

    def close(self):
        self.heal()
        for gate in self._all_gates:
            gate.opened.set()

    def _watched(self, name, service):
        def watched(operation_id, *args, **kwargs):
            call = " ".join([name, *args[:1]])
            self.calls.append(call)
            last, after_commit = self._failures.get(call, (0, False))
            failing = self.calls.count(call) <= last
            gate = self._gates.pop(call, None)
            try:
                if gate:
                    gate.reached.set()
                    gate.opened.wait(60)
                result = service(operation_id, *args, **kwargs) if after_commit or not failing else None
                if failing:
                    raise OSError(f"Could not serve {GUEST.name} <{GUEST.email}>")
                return result
            finally:
                if gate:
                    gate.passed.set()

        return watched


class Workflows:
    """A blocking view of the workflows of operations, or of their dead letters if a step is given."""

    def __init__(self):
        def connected():
            # A new server listens before it is ready to answer.
            with suppress(RuntimeError):
                return asyncio.run(connect())

        self.client = eventually(connected)

    def handle(self, operation, step=None):
        """Waits for the workflow to have started."""
        letter = step and Release(str(operation.uuid), Step(step)).dead_letter_workflow_id
        handle = self.client.get_workflow_handle(letter or operation.workflow_id)

        def exists():
            try:
                return asyncio.run(handle.describe())
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise

        eventually(exists)
        return handle

    def ask(self, method, operation, step=None):
        return asyncio.run(asyncio.wait_for(getattr(self.handle(operation, step), method)(), 60))

    def result(self, operation, step=None):
        return self.ask("result", operation, step)

    def history(self, operation, step=None):
        self.result(operation, step)
        return self.ask("fetch_history", operation, step)

    def is_asleep(self, operation, step=None):
        return (
            self.ask("fetch_history", operation, step).events[-1].HasField("timer_started_event_attributes")
        )

    def progress(self, operation):
        return asyncio.run(self.handle(operation).query("progress"))

    def run_twin(self, operation):
        """Runs the operation in a second workflow, as a frozen worker's might, and returns its result."""
        job = Job(str(operation.uuid), [Step(step) for step in operation.steps], policy())
        twin = self.client.execute_workflow(
            operation.kind, job, id=str(uuid.uuid4()), task_queue=Queue.BOOKINGS.value
        )
        return asyncio.run(asyncio.wait_for(twin, 60))


def letter_of(operation, **filters):
    return eventually(lambda: operation.dead_letters.filter(**filters).first())
