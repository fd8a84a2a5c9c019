"""Guests who each wait for one booking to settle before they ask for the next."""

import itertools
import json
import random
import threading
import time
import uuid
from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import psutil
import psycopg
from django.db import connection

from reservations.bookings import services as bookings
from reservations.staff import api_keys
from tests.bench import history
from tests.bench.databases import sql
from tests.builders import caller, stay
from tests.stack.running import database_url

IN_FLIGHT = 16
# Only ends a hang.
PATIENCE_SECONDS = 120
# Polling would take the contenders' CPU, and blur the times. This is heard once the commit is on disk.
ANNOUNCE_SETTLING = """
CREATE FUNCTION announce_settling() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_notify('settled', concat_ws(' ', NEW.key, NEW.state, extract(epoch FROM NEW.created_at)));
    RETURN NULL;
END $$;
CREATE TRIGGER announce_settling AFTER UPDATE OF state ON reservations_operation
    FOR EACH ROW WHEN (OLD.state <> NEW.state) EXECUTE FUNCTION announce_settling()
"""


class Guests:
    """Every contender is sent the same requests: a room, dinner and a car, for one to three nights."""

    def __init__(self, hotel):
        self.hotel = hotel
        _, self.secret = api_keys.issue(hotel, "benchmark")
        self._numbers, self._waiting = itertools.count(), {}
        self._done = threading.Event()
        self._listener = threading.Thread(target=self._listen, daemon=True)

    def __enter__(self):
        sql(ANNOUNCE_SETTLING)
        self._link = psycopg.connect(database_url(), autocommit=True)
        self._link.execute("LISTEN settled")
        self._listener.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._listener.join()
        self._link.close()

    def book(self, *, refuse_one_in=0, through=None):
        """Returns the seconds from the request's row being written to its outcome being committed."""
        number, key = next(self._numbers), uuid.uuid4().hex
        chance, guest = random.Random(number), history.guest(history.GUESTS + number)
        first = chance.randrange(360)
        wanted = stay(first, first + chance.randint(1, 3), portions=2, cars=1)
        if refused := refuse_one_in and number % refuse_one_in == 0:
            wanted = history.refused_at_parking(wanted)
        self._waiting[key] = settled = Future()
        if through:
            self._post(through, guest, wanted, key)
        else:
            bookings.book(self.hotel, guest, wanted, caller(key=key))
        state, seconds = settled.result(PATIENCE_SECONDS)
        assert state == ("failed" if refused else "succeeded"), f"request {number} {state}"
        return seconds

    def _post(self, stack, guest, wanted, key):
        body = {
            "guest": {"name": guest.name, "email": guest.email},
            "check_in": wanted.check_in,
            "check_out": wanted.check_out,
            "rooms": [{"room_type": "twin", "adults": 2}],
            "dinners": [{"date": wanted.check_in, "menu": "set", "portions": 2}],
            "parking": [{"space_type": car.code, "cars": car.cars} for car in wanted.parking],
        }
        headers = {"Authorization": f"Bearer {self.secret}", "Idempotency-Key": key}
        path = f"/api/v1/hotels/{self.hotel.slug}/bookings"
        status, _, text = stack.request("POST", path, json.dumps(body, default=str), headers)
        assert status < 300, text

    def _listen(self):
        while not self._done.is_set():
            for notice in self._link.notifies(timeout=0.2):
                key, state, stored_at = notice.payload.split()
                self._waiting.pop(key).set_result((state, time.time() - float(stored_at)))


@dataclass
class Result:
    per_second: float
    latencies: list[float]
    # Seconds of CPU for one booking, by process.
    cpu: dict[str, float]


def measure(book, in_flight, seconds, processes):
    """Leaves out the first bookings, and the last ones, which have fewer rivals."""
    start, finish = threading.Event(), threading.Event()
    ends, latencies = defaultdict(list), []
    # A slow contender goes on for longer, so that its percentiles do not rest on a handful of bookings.
    least = max(2, 10 * seconds / in_flight)

    def keep_booking(lane):
        try:
            while not finish.is_set():
                latency = book()
                if start.is_set() and not finish.is_set():
                    ends[lane].append(time.perf_counter())
                    latencies.append(latency)
        finally:
            connection.close()

    with ThreadPoolExecutor(in_flight) as pool:
        lanes = [pool.submit(keep_booking, lane) for lane in range(in_flight)]
        try:
            time.sleep(seconds / 4)
            before, began = _cpu_seconds(processes), time.perf_counter()
            start.set()
            time.sleep(seconds)
            while not any(lane.done() for lane in lanes) and any(
                len(ends[n]) < least for n in range(in_flight)
            ):
                time.sleep(0.05)
            after, elapsed = _cpu_seconds(processes), time.perf_counter() - began
        finally:
            finish.set()
    for lane in lanes:
        lane.result()
    # By whole bookings of each guest, since they tend to settle in waves that a fixed window would cut.
    rate = sum((len(times) - 1) / (times[-1] - times[0]) for times in ends.values())
    return Result(rate, latencies, {name: (after[name] - before[name]) / elapsed / rate for name in after})


def family(process):
    return [process, *process.children(recursive=True)]


def _cpu_seconds(processes):
    used = {"guests": time.process_time()}
    for name, process in processes.items():
        used[name] = 0
        for member in family(process):
            with suppress(psutil.NoSuchProcess):
                # User and system time, its own and that of children that have ended.
                used[name] += sum(member.cpu_times()[:4])
    return used
