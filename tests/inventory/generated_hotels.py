"""Generated hotels for the packing tests and benchmark, as the arguments of `pack`."""

from reservations.inventory.room_assignment.packing import Span

LENGTHS = [1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 7, 7, 14]


def scattered_hotel(rng, rooms, nights, *, occupancy=1.0, pins=0.0, asked=1, length=4):
    """A hotel that the wanted spans are known to fit, though their free nights are scattered.

    It is laid out with them in it. They are then taken out, and stays that are neither pinned nor
    in house (begun before night 0) are swapped between rooms.
    """
    start = rng.randrange(nights - length)
    wanted = [Span(room, start, start + length, None) for room in range(asked)]
    hotel = [
        _stays(rng, -3, start, occupancy, pins) + _stays(rng, start + length, nights, occupancy, pins)
        if room < asked
        else _stays(rng, -3, nights, occupancy, pins)
        for room in range(rooms)
    ]
    for day in [*range(start + 1, start + length)] * 3:
        changing = [room for room, stays in enumerate(hotel) if not any(s < day < e for s, e, _ in stays)]
        rng.shuffle(changing)
        for one, other in zip(changing[::2], changing[1::2], strict=False):
            _swap_run(hotel[one], hotel[other], day, rng.choice([-1, 1]))
    return list(range(rooms)), _spans(hotel), wanted


def walled_hotel(rng, rooms, nights):
    """Eight long stays are wanted, and only seven rooms have no pin in their way."""
    start = nights // 2
    hotel = [_stays(rng, -3, start, 0.9, 0) for _ in range(rooms)]
    for room, stays in enumerate(hotel):
        pin = start + room % 30
        stays += _stays(rng, start, pin, 0.9, 0)
        stays += [(pin, pin + 1, room >= 7), *_stays(rng, pin + 1, nights, 0.9, 0)]
    wanted = [Span(key, start - key, start + 30, None) for key in range(8)]
    return list(range(rooms)), _spans(hotel), wanted


def brick_hotel(rooms, nights, *, length=2, asked=1):
    """Equal stays laid like bricks, so that each wanted span needs two rooms swapped for months."""
    middle = nights // 2
    hotel = []
    for room in range(rooms):
        first = (middle + room % 2) % length
        stays = [(day, day + length, False) for day in range(first, nights, length)]
        if room < 2 * asked:
            gap = middle + room % 2
            stays = [(s, e, False) if s < gap else (s + 1, e + 1, False) for s, e, _ in stays]
        hotel.append(stays)
    return list(range(rooms)), _spans(hotel), [Span(key, middle, middle + 2, None) for key in range(asked)]


def _spans(hotel):
    return [
        Span((room, start), start, end, room, fixed)
        for room, stays in enumerate(hotel)
        for start, end, fixed in stays
    ]


def _stays(rng, day, until, occupancy, pins):
    stays = []
    while day < until:
        end = min(day + rng.choice(LENGTHS), until)
        if rng.random() < occupancy:
            stays.append((day, end, day < 0 or rng.random() < pins))
        day = end
    return stays


def _swap_run(one, other, day, direction):
    """Swap two rooms' stays from `day` to their next shared changeover, unless one is fixed."""
    inside = {night for start, end, _ in one + other for night in range(start + 1, end)}
    until = day + direction
    while until in inside:
        until += direction
    run = range(*sorted([day, until]))
    if not any(fixed and start in run for start, _, fixed in one + other):
        one[:], other[:] = (
            [stay for stay in mine if stay[0] not in run] + [stay for stay in theirs if stay[0] in run]
            for mine, theirs in ((one, other), (other, one))
        )
