from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Advice:
    """Yado works, but its owner should know."""

    wrong: str
    remedy: str


class Fault(Advice):
    """Yado does not work, or is not safe."""


Findings = Iterator[Advice]
