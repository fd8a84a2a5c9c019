"""Time room packing on a generated hotel: python -m tests.bench.packing"""

import random
import statistics
import time

from reservations.inventory.room_assignment.packing import pack
from tests.inventory.generated_hotels import brick_hotel, scattered_hotel, walled_hotel

ROOMS, NIGHTS, CALLS = 200, 365, 12


def report(name, cases):
    times, moves = [], []
    for units, placed, wanted in cases:
        began = time.process_time()
        result = pack(units, placed, wanted)
        times.append(1000 * (time.process_time() - began))
        if result is not None:
            moves.append(len(result) - len(wanted))
    print(
        f"{name:<44}{statistics.median(times):>10.0f}{max(times):>10.0f}"
        f"{statistics.mean(moves or [0]):>12.1f}{max(moves, default=0):>12}{len(times) - len(moves):>9}"
    )


def main():
    rng = random.Random(1)
    print(f"{ROOMS} rooms, {NIGHTS} nights, {CALLS} calls a line, CPU time. All but the last line can fit.")
    print(f"{'':<44}{'median ms':>10}{'worst ms':>10}{'mean moves':>12}{'most moves':>12}{'refused':>9}")
    for occupancy in (0.9, 1.0):
        for pins in (0, 0.05):
            for asked, length in ((1, 4), (1, 14), (50, 4)):
                shape = {"occupancy": occupancy, "pins": pins, "asked": asked, "length": length}
                report(
                    f"{occupancy:.0%} full, {pins:.0%} pinned, {asked} × {length} nights",
                    (scattered_hotel(rng, ROOMS, NIGHTS, **shape) for _ in range(CALLS)),
                )
    for asked in (1, 50):
        report(
            f"months of interlocking stays, {asked} × 2 nights",
            [brick_hotel(ROOMS, NIGHTS, asked=asked)] * CALLS,
        )
    report(
        "pins leave no way, and the search runs out", (walled_hotel(rng, ROOMS, NIGHTS) for _ in range(CALLS))
    )


if __name__ == "__main__":
    main()
