"""The results that a check can yield."""

from collections.abc import Iterator
from dataclasses import dataclass

START_REMEDY = "Start Yado with `up`, or set YADO_DATA_DIR to the folder of a running one."


@dataclass(frozen=True)
class Advice:
    """A result that the owner should know of, although Yado works."""

    message: str
    remedy: str


class FailedCheck(Advice):
    """A result that means that Yado does not work, or is not safe."""


CheckResults = Iterator[Advice]
