"""JSON cells for the dinners and cars that the plain columns cannot describe."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from reservations.core.stay import Dinner, ParkingClaim
from reservations.core.stored import Codec

Item = TypeVar("Item", Dinner, ParkingClaim)


class JsonCell(Generic[Item]):
    """The format of a cell that holds a list of dinners or of cars as JSON."""

    def __init__(self, codec: Codec[list[Item]]) -> None:
        self._codec: Codec[list[Item]] = codec

    def write(self, items: Sequence[Item]) -> str:
        return json.dumps(self._codec.dump(list(items)), ensure_ascii=False, separators=(",", ":"))

    def read(self, text: str) -> list[Item]:
        """Parse the cell's text. Raises ValueError if it is not a list as `write` makes it."""
        try:
            return self._codec.load(json.loads(text))
        except RecursionError:
            raise ValueError("The JSON is nested too deeply.") from None


DINNERS = JsonCell(Codec(list[Dinner]))
PARKING = JsonCell(Codec(list[ParkingClaim]))


def single_cars(lines: Sequence[ParkingClaim]) -> list[ParkingClaim]:
    """Split parking lines into one line for each car, without slots."""
    return [replace(line, cars=1, slot=0) for line in lines for _ in range(line.cars)]
