"""Dinners and cars that the plain columns cannot describe, as JSON in one cell."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from reservations.core.stay import Dinner, ParkingClaim
from reservations.core.stored import Codec

Item = TypeVar("Item", Dinner, ParkingClaim)


class JsonCell(Generic[Item]):
    def __init__(self, codec: Codec[list[Item]]) -> None:
        self._codec: Codec[list[Item]] = codec

    def write(self, items: Sequence[Item]) -> str:
        return json.dumps(self._codec.dump(list(items)), ensure_ascii=False, separators=(",", ":"))

    def read(self, text: str) -> list[Item]:
        try:
            return self._codec.load(json.loads(text))
        except RecursionError:
            raise ValueError("The JSON is nested too deeply.") from None


DINNERS = JsonCell(Codec(list[Dinner]))
PARKING = JsonCell(Codec(list[ParkingClaim]))


def single_cars(lines: Sequence[ParkingClaim]) -> list[ParkingClaim]:
    return [replace(line, cars=1, slot=0) for line in lines for _ in range(line.cars)]
