"""The chaos run's judge objects to each thing that it is there to catch, and excuses what it cannot know."""

from collections import Counter

import pytest

from tests.chaos import inn, judge
from tests.chaos.record import Move, Record, Repair, Request, Sale, Strike

NIGHT = inn.night(0)


def stay(*types, **more):
    rooms = [{"room_type": code} for code in types]
    return {"check_in": NIGHT, "check_out": inn.night(1), "rooms": rooms, "dinners": [], "parking": []} | more


class Scene:
    """Guests have three of the four suites and a site has a twin. The hotel and the services agree."""

    def __init__(self):
        self.stories, self.bookings, self.messages, self.kept = [], [], [], Counter()
        self.strikes, self.repairs, self.moves = [], [], []
        self.night = {"date": NIGHT, "rooms": {}, "dinners": {}, "parking": {}}
        self.on_sale = {}
        for (kind, code), size in inn.CAPACITY.items():
            self.night[kind][code] = self.on_sale[code, NIGHT] = size
        for _ in range(3):
            self.book(stay("suite"), 0, 1)
        self.sales = [Sale("site-0", stay("twin"), False, 0)]
        self.site_booking = self._list("S0", stay("twin"), "confirmed")
        self.site_booking["source_reference"] = "site-0"
        self.tell("S0", "booking.confirmed")

    def book(self, wanted, sent_at, settled_at, reason=None, **more):
        number = len(self.stories)
        self.stories.append([])
        wanted |= {"guest": {"email": number}}
        self._ask(number, "book", wanted, sent_at, settled_at, reason, **more)
        self._list(f"R{number}", wanted, "rejected" if reason else "confirmed")
        self.tell(f"R{number}", "booking.refused" if reason else "booking.confirmed")
        return number

    def fail_to_amend(self, number, wanted, sent_at, settled_at, reason):
        self._ask(number, "amend", wanted, sent_at, settled_at, reason)
        self.tell(f"R{number}", "booking.amendment_refused")

    def stay_briefly(self, wanted, since, until):
        number = self.book(wanted, since, since + 0.1)
        self._ask(number, "cancel", {}, until - 0.1, until)
        self.bookings[-1].update(status="cancelled", cancellation_fee=str(int(inn.total(wanted)) // 10))
        self.take(wanted, -1)
        self.tell(f"R{number}", "booking.cancelled")

    def pay(self):
        self.stories[0][0].has_paid = True
        self.kept["R0"], self.bookings[0]["paid"] = 7500, "7500"
        self.tell("R0", "payment.received", amount="7500")

    def repair(self, room):
        self.repairs.append(Repair(room, [NIGHT], "Leak", 2))
        self.take(stay("twin"))

    def fault(self, victim, at):
        """The hotel answers a request a second later."""
        self.strikes.append(Strike("Fault", victim, at, at))
        self.stay_briefly(stay("twin"), at + 0.5, at + 1)

    def take(self, wanted, sign=1):
        for (kind, code, _), amount in inn.needs(wanted).items():
            self.night[kind][code] = self.on_sale[code, NIGHT] = self.night[kind][code] - sign * amount

    def site_sells_a_suite(self, status, heard_at=0):
        self.sales.append(Sale("site-1", stay("suite"), False, 0))
        self._list("S1", stay("suite"), status)["source_reference"] = "site-1"
        self.tell("S1", "booking.confirmed")
        if status == "cancelled":
            self.sales.append(Sale("site-1", stay("suite"), True, 1))
            self.tell("S1", "booking.cancelled", heard_at)

    def tell(self, reference, name, heard_at=0, **data):
        self.messages.append({"type": name, "data": {"reference": reference, **data}, "heard_at": heard_at})

    def objections(self):
        record = Record(
            self.stories,
            self.bookings,
            [self.night],
            self.kept,
            **{name: getattr(self, name) for name in ("strikes", "sales", "repairs", "moves")},
            on_sale=self.on_sale,
            messages=self.messages,
        )
        return {line.split(":")[0] for line in judge.objections(record)}

    def _ask(self, number, kind, body, sent_at, settled_at, reason=None, **more):
        outcome = {"kind": kind, "state": "failed" if reason else "succeeded", "reason": reason}
        request = Request(kind, str(number), "", body, sent_at, [f"R{number}"], settled_at, outcome, **more)
        self.stories[number].append(request)

    def _list(self, reference, wanted, status):
        rooms = [one | {"room": f"{one['room_type']}-{len(self.bookings)}"} for one in wanted["rooms"]]
        booking = {"guest": {"email": reference}} | wanted | {"rooms": rooms, "reference": reference}
        booking |= {"status": status, "total": inn.total(wanted), "paid": "0", "cancellation_fee": "0"}
        self.bookings.append(booking | {"source_reference": None})
        self.take(wanted, status == "confirmed")
        return self.bookings[-1]


def dinner(portions):
    return [{"date": NIGHT, "menu": "set", "portions": portions}]


def sold_out(it):
    it.book(stay("suite"), 100, 101, "room_sold_out")


FAULTY = {
    "an acknowledged request never ends": (
        "unsettled",
        lambda it: it.stories[0].append(Request("amend", "a", "", stay("suite"), 2, ["R0"])),
    ),
    "a key is answered with two bookings": ("doubled", lambda it: it.stories[0][0].references.append("R9")),
    "a guest has a second booking": (
        "doubled",
        lambda it: it.bookings.append(it.bookings[0] | {"reference": "R9", "status": "rejected"}),
    ),
    "a booking is gone": ("lost", lambda it: it.bookings.pop(0)),
    "another price": ("not whole", lambda it: it.bookings[0].update(total="1")),
    "another status": ("not whole", lambda it: it.bookings[0].update(status="rejected")),
    "no room": ("not whole", lambda it: it.bookings[0]["rooms"][0].update(room=None)),
    "two in one room": ("oversold", lambda it: it.bookings[0]["rooms"][0].update(room="suite-1")),
    "too many for a while": ("oversold", lambda it: it.stay_briefly(stay("suite", "suite"), 2, 3)),
    "what both stays of an amendment have is sold meanwhile": (
        "oversold",
        lambda it: (
            it.fail_to_amend(0, stay("suite", "suite", "suite"), 2, 5, "room_sold_out"),
            it.stay_briefly(stay("suite", "suite"), 3, 4),
        ),
    ),
    "a guest in a room under repair": ("oversold", lambda it: it.repair("twin-3")),
    "a room under repair is sold for a while": (
        "oversold",
        lambda it: (it.repair("twin-0"), it.stay_briefly(stay(*["twin"] * 10), 3, 4)),
    ),
    "a pinned stay has moved": ("moved back", lambda it: it.moves.append(Move("R0", "suite-3", 2, True))),
    "a dinner is held for nobody": ("leaked", lambda it: it.night["dinners"].update(set=5)),
    "a sold room is on sale": ("not held", lambda it: it.take(stay("suite"), -1)),
    "a repair that has ended holds its room": (
        "leaked",
        lambda it: (it.repair("twin-0"), vars(it.repairs[0]).update(ended=3)),
    ),
    "sold out with a room free": ("false sold out", sold_out),
    "sold out with dinners left": (
        "false sold out",
        lambda it: it.book(stay("twin", dinners=dinner(14)), 2, 3, "dinner_sold_out"),
    ),
    "sold out by a request that took nothing": ("false sold out", lambda it: (sold_out(it), sold_out(it))),
    "sold out after the last room came back": (
        "false sold out",
        lambda it: (it.stay_briefly(stay("suite"), 2, 99), sold_out(it)),
    ),
    "sold out by the guest's own stay": (
        "false sold out",
        lambda it: it.fail_to_amend(0, stay("suite", "suite"), 2, 3, "room_sold_out"),
    ),
    "a system error with no fault": ("no cause", lambda it: it.book(stay("twin"), 2, 3, "system_error")),
    "a system error long after a fault": (
        "no cause",
        lambda it: (it.fault("saga", 2), it.book(stay("twin"), 20, 21, "system_error")),
    ),
    "a system error before a fault": (
        "no cause",
        lambda it: (it.fault("saga", 4), it.book(stay("twin"), 2, 3, "system_error")),
    ),
    "a system error because Channex is down": (
        "no cause",
        lambda it: (it.fault("channex", 2), it.book(stay("twin"), 2, 3, "system_error")),
    ),
    "no payment though Stripe is well": (
        "no cause",
        lambda it: it.book(stay("twin"), 2, 3, "payment_unavailable", payer="willing"),
    ),
    "a payment lapses that nobody asked for": (
        "no cause",
        lambda it: it.book(stay("twin"), 2, 3, "payment_lapsed"),
    ),
    "a willing guest is never let pay": (
        "no cause",
        lambda it: it.book(stay("twin"), 2, 3, "payment_lapsed", payer="willing"),
    ),
    "another cancellation fee": (
        "fee",
        lambda it: (it.stay_briefly(stay("twin"), 2, 3), it.bookings[-1].update(cancellation_fee="3000")),
    ),
    "sold out after a site's cancellation": (
        "false sold out",
        lambda it: (it.site_sells_a_suite("cancelled", heard_at=99), sold_out(it)),
    ),
    "an overbooking was never told": (
        "webhook",
        lambda it: (it.site_sells_a_suite("overbooked"), it.take(stay("suite"))),
    ),
    "withdrawn by nobody": ("no cause", lambda it: it.book(stay("twin"), 2, 3, "withdrawn")),
    "money is kept of a refused booking": (
        "money",
        lambda it: (
            it.book(stay("twin"), 2, 3, "withdrawn", payer="leaving", has_paid=True),
            it.kept.update(R3=3000),
            it.bookings[-1].update(paid="3000"),
            it.tell("R3", "payment.received", amount="3000"),
        ),
    ),
    "a guest who paid in time is refused": (
        "turned away",
        lambda it: (
            it.book(stay("twin"), 2, 3, "payment_lapsed", payer="tardy", has_paid=True),
            it.tell("R3", "payment.received", amount="3000"),
            it.tell("R3", "payment.refunded", amount="3000"),
        ),
    ),
    "confirmed with no deposit": ("unpaid", lambda it: it.stories[0][0].body.update(collect_deposit=True)),
    "a folio has money that Stripe has not": ("folio", lambda it: it.bookings[0].update(paid="7500")),
    "Stripe has money that the folio has not": (
        "folio",
        lambda it: (it.pay(), it.bookings[0].update(paid="0")),
    ),
    "Stripe has money for no booking": (
        "folio",
        lambda it: (it.kept.update(R9=1), it.tell("R9", "payment.received", amount="1")),
    ),
    "a site's booking is missing": ("not once", lambda it: it.bookings.remove(it.site_booking)),
    "a site's booking is here twice": (
        "not once",
        lambda it: it.bookings.append(it.site_booking | {"status": "cancelled"}),
    ),
    "a site's booking has another price": ("not followed", lambda it: it.site_booking.update(total="1")),
    "a site's cancellation is not followed": (
        "not followed",
        lambda it: (
            it.sales.append(Sale("site-0", stay("twin"), True, 2)),
            it.take(stay("twin"), -1),
            it.tell("S0", "booking.cancelled"),
        ),
    ),
    "Channex has too many": ("out of step", lambda it: it.on_sale.update({("suite", NIGHT): 2})),
    "a guest's event never came": ("webhook", lambda it: it.messages.pop(0)),
    "a site's event never came": ("webhook", lambda it: it.messages.pop()),
    "an event came under two ids": ("webhook", lambda it: it.tell("R0", "booking.confirmed")),
    "an event that did not happen": ("webhook", lambda it: it.tell("R0", "booking.cancelled")),
    "a payment was told with another amount": (
        "webhook",
        lambda it: (it.pay(), it.messages[-1]["data"].update(amount="1")),
    ),
}
EXCUSED = {
    "a deposit": Scene.pay,
    "a repair": lambda it: it.repair("twin-0"),
    "what only an amendment's old stay has is sold meanwhile": lambda it: (
        it.stay_briefly(stay("suite", "suite"), 3, 4),
        it.fault("saga", 2),
        it.fail_to_amend(0, stay("twin"), 2, 5, "system_error"),
    ),
    "sold out while another had the last room": lambda it: (
        it.stay_briefly(stay("suite"), 100.5, 102),
        sold_out(it),
    ),
    "sold out by a request that took the room before it failed": lambda it: (
        it.book(stay("suite", dinners=dinner(15)), 99, 102, "dinner_sold_out"),
        sold_out(it),
    ),
    "sold out while a dead letter may hold the room": lambda it: (
        it.fault("saga", 80),
        it.book(stay("suite"), 80, 81, "system_error"),
        sold_out(it),
    ),
    "sold out by a sale that a site has changed since": lambda it: (
        it.sales.insert(0, Sale("site-0", stay("suite"), False, 0)),
        sold_out(it),
    ),
    "sold out before the hotel heard of a site's cancellation": lambda it: (
        it.site_sells_a_suite("cancelled", heard_at=102),
        sold_out(it),
    ),
    "an overbooking that was told": lambda it: (
        it.site_sells_a_suite("overbooked"),
        it.take(stay("suite")),
        it.tell("S1", "booking.oversold"),
    ),
    "a guest who never comes back to pay": lambda it: it.book(
        stay("twin"), 2, 3, "payment_lapsed", payer="absent"
    ),
    "sold out but for the desk's rooms": lambda it: it.book(stay(*["twin"] * 8), 2, 3, "room_sold_out"),
    "a pinned stay cannot be changed": lambda it: (
        it.moves.append(Move("R0", "suite-0", 2)),
        it.fail_to_amend(0, stay("suite"), 3, 4, "room_sold_out"),
    ),
    "no payment while Stripe is down": lambda it: (
        it.fault("stripe", 2),
        it.book(stay("twin"), 2, 3, "payment_unavailable", payer="willing"),
    ),
}


@pytest.mark.parametrize("case", FAULTY)
def test_the_judge_objects(case):
    scene, (objection, spoil) = Scene(), FAULTY[case]
    assert scene.objections() == set()
    spoil(scene)
    assert scene.objections() == {objection}


@pytest.mark.parametrize("case", EXCUSED)
def test_the_judge_accepts(case):
    EXCUSED[case](scene := Scene())
    assert scene.objections() == set()
