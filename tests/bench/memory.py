"""Books through the API, and reads the memory of every process of the local stack as it goes.

The figure is PSS, which counts a shared page once. Only Linux gives it.
"""

import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from tests.bench import databases, history
from tests.bench.load import IN_FLIGHT, Guests, family
from tests.stack.running import Stack, database_url

READINGS = 10


def main(bookings):
    totals, step = [], max(1, bookings // READINGS)
    with (
        databases.server("memory") as postgres,
        tempfile.TemporaryDirectory() as folder,
        Guests(history.open_hotel()) as guests,
        Stack(folder, DATABASE_URL=database_url()) as stack,
        ThreadPoolExecutor(IN_FLIGHT) as pool,
    ):
        stack.start()
        for reading in range(READINGS + 1):
            megabytes = {
                "postgres": _megabytes(family(psutil.Process(postgres.process.pid))),
                "temporal": _megabytes(stack.children("start-dev")),
                "worker": _megabytes(stack.children("run_worker")),
                "web": _megabytes(stack.children("run_web")),
                "up": _megabytes([psutil.Process(stack.process.pid)]),
            }
            totals.append(sum(megabytes.values()))
            parts = ", ".join(f"{name} {value}" for name, value in megabytes.items())
            print(f"{reading * step:6} bookings {totals[-1]:5} MB: {parts}", flush=True)
            if reading < READINGS:
                list(pool.map(lambda _: guests.book(refuse_one_in=20, through=stack), range(step)))
    print(
        json.dumps({"most_mb": max(totals), "growth_in_second_half_mb": totals[-1] - totals[READINGS // 2]})
    )


def _megabytes(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return round(total / 1e6)
