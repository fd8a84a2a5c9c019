"""The steps that an operation can have, in their order. A new one is a `Step`, and a line in `STEPS`."""

import datetime as dt
from dataclasses import dataclass
from typing import Protocol

from reservations.bookings.owed_stock import give_back_surplus
from reservations.bookings.saga import ledger, waiting
from reservations.bookings.saga.awaiting import ApprovalStep, PaymentStep
from reservations.core.errors import Refused
from reservations.core.states import Action, OperationKind, Outcome, Reason, Step
from reservations.core.stay import Stay
from reservations.inventory import shortfalls
from reservations.inventory.stock import STOCK, Stock
from reservations.models import Operation


class SagaStep(Protocol):
    """What a step does. The saga calls it under the hotel's lock, and keeps the ledger and the phase."""

    def reserve(self, operation: Operation) -> bool:
        """Take what the operation needs, and return whether that was anything.

        May raise Refused or Awaited.
        """

    def is_worth_waiting(self, operation: Operation, *, untried: bool) -> bool:
        """Say whether a refused step may succeed if it waits.

        `untried` means that it has waited and not yet tried again. Then say no if it may succeed now.
        """

    def confirm(self, operation: Operation) -> None:
        """Make final what was reserved. Raises Refused if the operation must not commit."""

    def release(self, operation: Operation) -> set[dt.date]:
        """Give back what the booking is not owed now, and return the nights that this touched."""


@dataclass(frozen=True)
class StockStep:
    """The step that takes rooms, dinners or parking."""

    stock: Stock

    def reserve(self, operation: Operation) -> bool:
        return self.stock.reserve(operation.booking, self._needed(operation))

    def is_worth_waiting(self, operation: Operation, *, untried: bool) -> bool:
        return waiting.may_fit_later(operation, self.stock, untried=untried)

    def confirm(self, operation: Operation) -> None:
        booking, stay = operation.booking, self._needed(operation)
        reserved = ledger.recorded(operation, self.stock.step, Action.RESERVE)
        if reserved == Outcome.SHORT:
            return
        if operation.kind == OperationKind.AMEND and reserved:
            self.stock.assign(booking, stay)
        if not self.stock.holds_all(booking, stay):
            raise Refused(Reason.SYSTEM_ERROR)

    def release(self, operation: Operation) -> set[dt.date]:
        if freed := give_back_surplus(self.stock, operation.booking):
            shortfalls.fill_freed(operation.booking, freed, self.stock.step)
        return freed

    def _needed(self, operation: Operation) -> Stay:
        return shortfalls.less_shortfall(operation.booking, operation.requested_stay, self.stock.step)


# Every operation takes them in this order, so new bookings cannot wait for one another in a circle.
STEPS: dict[Step, SagaStep] = {
    **{step: StockStep(stock) for step, stock in STOCK.items()},
    Step.PAYMENT: PaymentStep(),
    Step.APPROVAL: ApprovalStep(),
}


def steps_for(*stays: Stay) -> list[Step]:
    """Return the steps that take the stock of any of the stays, in order."""
    return [step for step in STOCK if any(stay.lines(step) for stay in stays)]
