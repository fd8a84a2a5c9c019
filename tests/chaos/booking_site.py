"""A site that sells what Channex shows as free, and changes and cancels its bookings."""

import datetime as dt
import time

from tests.chaos import inn
from tests.chaos.actors import Actor
from tests.chaos.record import Sale

# The run comes back to its nights, which overbookings that piled up would keep off sale.
LEFT_OVERBOOKED = 2


class BookingSite(Actor):
    def __init__(self, outside, traffic, random, pause):
        super().__init__(pause=pause)
        self.channex, self.receiver = outside.channex, outside.receiver
        self.traffic, self.random = traffic, random
        self.sales, self._live, self._relocated = [], [], 0

    def act(self):
        self._relocate()
        deed = self.random.choice(["book", "book", "change", "cancel"]) if self._live else "book"
        if deed == "cancel":
            sale = self._take_recent()
            self._send(sale.code, sale.stay, "cancelled")
        elif stay := self._stay_on_sale():
            code = f"site-{len(self.sales)}" if deed == "book" else self._take_recent().code
            self._live.append(self._send(code, stay, "new" if deed == "book" else "modified"))

    def _relocate(self):
        """Cancels the older overbookings, as a site does once the hotel has found the guest another bed."""
        oversold = (one for one in self.receiver.messages() if one["type"] == "booking.oversold")
        references = list(dict.fromkeys(one["data"]["reference"] for one in oversold))
        for reference in references[self._relocated : -LEFT_OVERBOOKED]:
            self._relocated += 1
            booking = self.traffic.caller.call("GET", f"/bookings/{reference}")
            for sale in [one for one in self._live if one.code == booking["source_reference"]]:
                if booking["status"] == "overbooked":
                    self._live.remove(sale)
                    self._send(sale.code, sale.stay, "cancelled")

    def _take_recent(self):
        return self._live.pop(-self.random.randint(1, min(10, len(self._live))))

    def _stay_on_sale(self):
        """It is on the guests' nights or a little ahead, since the hotel takes a while to hear of it."""
        first = self.traffic.night_in_demand(self.random) + self.random.randrange(6)
        types = self.random.choices(["twin", "suite"], k=self.random.choice([1, 1, 2]))
        stay = {"check_in": inn.night(first), "check_out": inn.night(first + self.random.randint(1, 3))}
        stay |= {"rooms": [{"room_type": code} for code in types], "dinners": [], "parking": []}
        is_on_sale = all(
            amount <= (self.channex.shown(code, "availability", night) or 0)
            for (_, code, night), amount in inn.needs(stay).items()
        )
        return stay if is_on_sale else None

    def _send(self, code, stay, status):
        dates = [dt.date.fromisoformat(stay[end]) for end in ("check_in", "check_out")]
        types = [room["room_type"] for room in stay["rooms"]]
        self.sales.append(sale := Sale(code, stay, status == "cancelled", time.monotonic()))
        with self.channex.lock:
            rooms = [self.channex.room(*dates, str(inn.PRICES[one]), type=one) for one in types]
            self.channex.sell(code, *rooms, status=status)
        return sale
