"""The hotel of the chaos run, and the client's own arithmetic for it. Nothing here asks the product."""

import datetime as dt
from collections import Counter

# Stock is named as the availability reply names it.
CAPACITY = {("rooms", "twin"): 10, ("rooms", "suite"): 4, ("dinners", "set"): 14, ("parking", "standard"): 5}
# The only rooms that the desk takes out of order or pins a stay in.
DESK_ROOMS = ("twin-0", "twin-1")
PRICES = {"twin": 10000, "suite": 25000, "set": 3000, "standard": 500}
FIRST_NIGHT = dt.datetime.now(dt.UTC).date() + dt.timedelta(days=30)
# They end within the 500 that Channex is sent.
NIGHTS = 465
GUESTS_A_NIGHT = 12
DEPOSIT_PERCENT, FEE_PERCENT = 30, 10


def _names(kind, code):
    return [f"{code}-{number}" for number in range(CAPACITY[kind, code])]


def _offer(table, code, more):
    return f'[[{table}]]\ncode = "{code}"\nname = "{code}"\nprice = "{PRICES[code]}"\n{more}\n'


HOTEL_FILE = "".join(
    [
        '[hotel]\nslug = "inn"\nname = "Inn"\ntime_zone = "Asia/Tokyo"\ncurrency = "JPY"\n',
        f"deposit_percent = {DEPOSIT_PERCENT}\n",
        f"[[cancellation_fees]]\ndays_before = 1100\npercent = {FEE_PERCENT}\n",
        _offer("room_types", "twin", f"max_guests = 2\nrooms = {_names('rooms', 'twin')}"),
        _offer("room_types", "suite", f"max_guests = 2\nrooms = {_names('rooms', 'suite')}"),
        _offer("menus", "set", f"portions = {CAPACITY['dinners', 'set']}"),
        _offer("parking", "standard", f"spaces = {_names('parking', 'standard')}"),
    ]
)


def open_for_business(stack, *options):
    """Starts `up`, loads the inn and connects it to Stripe. Returns an API key."""
    stack.start(*options)
    (stack.folder / "inn.toml").write_text(HOTEL_FILE)
    stack.manage("load_hotel", "inn.toml")
    stack.manage("connect_stripe", "--hotel", "inn")
    return stack.manage("create_api_key", "chaos", "--hotel", "inn").stdout.split()[-1]


def night(offset):
    return str(FIRST_NIGHT + dt.timedelta(days=offset))


def wanted_by(guest, seasons):
    """The night from which a guest looks. Those who are served together in one season want the same few."""
    (turn, season), length = divmod(guest, seasons), (NIGHTS - 10) // seasons
    return season * length + turn // GUESTS_A_NIGHT % length


def random_stay(random, guest, seasons=1):
    first = wanted_by(guest, seasons) + random.randrange(3)
    leaving = first + random.randint(1, 3)
    types = random.choices(["twin", "suite"], [3, 1], k=random.choice([1, 1, 1, 2]))
    return {
        "guest": {"name": f"Guest {guest}", "email": f"guest{guest}@example.com"},
        "check_in": night(first),
        "check_out": night(leaving),
        "rooms": [{"room_type": code, "adults": 2} for code in types],
        "dinners": [
            {"date": night(evening), "menu": "set", "portions": random.randint(1, 4)}
            for evening in range(first, leaving)
            if random.random() < 0.6
        ],
        "parking": [{"space_type": "standard", "cars": 1}] if random.random() < 0.5 else [],
    }


def nights_of(stay):
    first, leaving = (dt.date.fromisoformat(stay[end]) for end in ("check_in", "check_out"))
    return [str(first + dt.timedelta(days=offset)) for offset in range((leaving - first).days)]


def needs(stay):
    """By (kind, code, night), for a request's body or a booking's."""
    needed = Counter()
    for date in nights_of(stay):
        needed.update(("rooms", room["room_type"], date) for room in stay["rooms"])
        for line in stay["parking"]:
            needed["parking", line["space_type"], date] += line["cars"]
    for dinner in stay["dinners"]:
        needed["dinners", dinner["menu"], dinner["date"]] += dinner["portions"]
    return needed


def total(stay):
    return str(sum(PRICES[code] * amount for (_, code, _), amount in needs(stay).items()))


def deposit(stay):
    return int(total(stay)) * DEPOSIT_PERCENT // 100


def cancellation_fee(stays):
    """For a booking that has been each of these. What a change dropped costs the same as what was left."""
    return max(int(total(stay)) for stay in stays) * FEE_PERCENT // 100
