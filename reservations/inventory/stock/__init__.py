"""Rooms, dinners and parking behind one interface. `STOCK[step]` is the `Stock` that a step takes from."""

from reservations.core.states import Step
from reservations.inventory.stock.base import Stock
from reservations.inventory.stock.dinners import MenuStock
from reservations.inventory.stock.units import UnitStock
from reservations.models import ROOMS, SPACES

STOCK: dict[Step, Stock] = {stock.step: stock for stock in (UnitStock(ROOMS), MenuStock(), UnitStock(SPACES))}

__all__ = ["STOCK", "Stock"]
