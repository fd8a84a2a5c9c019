"""The rules of money, over any sequence of changes by the guest, the desk and the owner."""

from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import replace
from decimal import Decimal

from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from reservations.bookings import tax_exemptions
from reservations.core.errors import Invalid
from reservations.core.states import HOLDING, Channel
from reservations.core.stay import ADULT, Dinner
from reservations.folio.queries import folio_totals
from reservations.folio.statements import statement_of
from reservations.frontdesk import services as frontdesk
from reservations.frontdesk.queries import undoable
from reservations.monitoring import audit
from reservations.pricing.queries import as_sold, fee_if_cancelled_now
from reservations.pricing.quotes import StaffOverrides
from reservations.reports.figures import added_up
from reservations.reports.queries import figures_by_day
from reservations.setup import services as setup
from reservations.setup.editing import Source, editing
from tests.admin.desk import at, clerk, move
from tests.builders import amend, book, day, make_hotel, stay

SEEDED = settings(
    max_examples=20,
    stateful_step_count=16,
    derandomize=True,
    database=None,
    # Shrinking a failure here takes minutes.
    phases=[Phase.generate],
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
shapes = st.fixed_dictionaries(
    {
        "nights": st.integers(2, 6),
        "rooms": st.integers(1, 2),
        "adults": st.integers(1, 2),
        "child": st.booleans(),
        "portions": st.integers(0, 3),
        "later": st.sampled_from([0, 0, 0, 1, 9]),
    }
)
seen = Counter()


class Bill(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.undo = ExitStack()
        self.undo.enter_context(transaction.atomic())
        self.undo.callback(transaction.set_rollback, True)
        self.hotel = hotel = make_hotel(currency="EUR")
        hotel.room_types.update(per="person", price=Decimal("61.37"))
        hotel.menus.update(price=Decimal("28.25"))
        hotel.child_bands.create(max_age=11, percent=70)
        hotel.taxes.create(name="VAT", percent=6, included=True, applies_to=["room"])
        hotel.taxes.create(name="Service", percent=Decimal("12.5"))
        hotel.taxes.create(
            name="Town", bands=[{"from": "0", "amount": "1"}, {"from": "50", "amount": "2.5"}], max_nights=3
        )
        for days_before, percent in ((7, 20), (1, Decimal("33.3")), (0, 80)):
            hotel.cancellation_tiers.create(days_before=days_before, percent=percent)
        self.closed, self.least = {}, 0

    def teardown(self):
        self.undo.close()

    @initialize(shape=shapes, today=st.integers(-2, 0))
    def book(self, shape, today):
        self.today = today
        self.undo.enter_context(at(today))
        self.booking = book(self.hotel, self._stay(shape, 0))

    @rule()
    def the_day_ends(self):
        self.today += 1
        self.undo.enter_context(at(self.today))

    @rule(shape=shapes, channel=st.sampled_from([Channel.WEB, Channel.API]))
    def the_guest_changes(self, shape, channel):
        with suppress(Invalid):
            amend(self.booking, self._changed(shape), channel=channel)

    @rule(shape=shapes, agreed=st.none() | st.decimals(0, 900, places=2), correcting=st.booleans())
    def the_desk_changes(self, shape, agreed, correcting):
        overrides = StaffOverrides(agreed_total=agreed, correcting=correcting)
        with suppress(Invalid):
            booking = amend(self.booking, self._changed(shape), channel=Channel.DESK, overrides=overrides)
            assert agreed in (None, booking.total)
            if agreed is not None or correcting or shape["later"]:
                self.least = 0

    @rule(
        movement=st.sampled_from(["check_in", "check_out", "no_show"]), one=st.booleans(), full=st.booleans()
    )
    def the_desk_records(self, movement, one, full):
        slots = [self.booking.rooms.first().slot] * one
        with suppress(Invalid):
            move(
                self.booking,
                movement,
                slots=slots,
                charge=frontdesk.Charge.FULL if full else frontdesk.Charge.FEE,
            )

    @rule()
    def the_desk_undoes(self):
        with suppress(Invalid, IndexError):
            frontdesk.undo(undoable(list(self.booking.events.all()))[-1], clerk())

    @rule(exempt=st.booleans())
    def the_desk_exempts(self, exempt):
        with suppress(Invalid):
            tax_exemptions.set_exempt(
                self.booking, self.booking.rooms.first().slot, [ADULT] * exempt, "Why", clerk()
            )

    @rule(percent=st.integers(0, 25))
    def the_owner_changes_an_included_tax(self, percent):
        tax, base = self.hotel.taxes.get(name="VAT"), as_sold(self.booking).fee_base
        tax.percent = Decimal(percent)
        with editing(self.hotel, Source.ADMIN) as edit:
            setup.save(edit, tax)
        # A guest's price without it may fall into another band of the town's tax.
        assert as_sold(self.booking).fee_base == base

    @invariant()
    def closed_nights_never_move(self):
        closed = self.booking.lines.filter(night__lt=day(self.today))
        for night, rows in self.closed.items():
            assert list(closed.filter(night=night).values()) == rows
        self.closed = {day(n): list(closed.filter(night=day(n)).values()) for n in range(self.today)}
        seen["corrections"] += self.booking.lines.exclude(corrects=None).exists()

    @invariant()
    def no_route_to_a_cancellation_is_cheaper_than_cancelling(self):
        self.booking.refresh_from_db()
        fee = (
            fee_if_cancelled_now(self.booking)
            if self.booking.status in HOLDING
            else self.booking.cancellation_fee
        )
        # An added percentage is rounded anew when unused nights become one line.
        assert fee >= self.least - Decimal("0.01")
        self.least = fee
        seen["fees"] += self.booking.status in HOLDING and self.booking.cancellation_fee > 0

    @invariant()
    def the_receipt_the_reports_and_the_balance_agree(self):
        self.booking.refresh_from_db()
        balance, statement = folio_totals(self.booking).balance, statement_of(self.booking)
        figures = added_up(figures_by_day(self.hotel, day(-2), day(170)))
        assert (
            sum(row.amount for row in statement.charges)
            == figures.revenue + figures.of("tax")
            == balance
            >= 0
        )
        assert sum(row.amount for row in statement.taxes) == figures.of("tax")
        assert audit.findings() == []

    def _changed(self, shape):
        return self._stay(shape, (self.booking.check_in - day(0)).days + shape["later"])

    def _stay(self, shape, first):
        wanted = stay(first, first + shape["nights"], adults=shape["adults"])
        room = replace(wanted.rooms[0], child_ages=(8,) * shape["child"])
        last_evening = Dinner(code="set", date=wanted.nights[-1], portions=shape["portions"])
        return replace(
            wanted, rooms=(room,) * shape["rooms"], dinners=(last_evening,) * bool(shape["portions"])
        )


def test_the_rules_of_money_hold_over_any_sequence_of_changes(db):
    run_state_machine_as_test(Bill, settings=SEEDED)
    assert seen["corrections"] and seen["fees"]
