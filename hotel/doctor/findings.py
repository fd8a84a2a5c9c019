from collections.abc import Iterator
from dataclasses import dataclass

START_REMEDY = "Start Yado with `up`, or set YADO_DATA_DIR to the folder of a running one."


@dataclass(frozen=True)
class Advice:
    """Yado works, but its owner should know."""

    message: str
    remedy: str


class FailedCheck(Advice):
    """Yado does not work, or is not safe."""


CheckResults = Iterator[Advice]
