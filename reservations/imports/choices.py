"""What the user tells an import, and what it tells or asks the user."""

from dataclasses import dataclass, field
from enum import StrEnum

from reservations.core.errors import Problem
from reservations.core.text import fold


class Mappable(StrEnum):
    """Words in a file for which staff can say what they stand for."""

    COLUMN = "column"
    ROOM_TYPE = "room_type"
    ROOM = "room"
    MENU = "menu"
    SPACE_TYPE = "space_type"
    STATUS = "status"


# As a mapping's target: ignore the column, any room will do, no dinner, no parking.
NOTHING = "-"
MAX_SPELLING = 300

# By kind, then by the `spelling` of the file's word.
Mappings = dict[Mappable, dict[str, str]]


def spelling(text: str) -> str:
    """The same for "Check-in", "check_in" and "CHECK IN"."""
    folded = fold(text)
    return "".join(filter(str.isalnum, folded)) or folded


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """Whatever is left empty, the file has to settle."""

    encoding: str = ""
    sheet: str = ""
    date_order: str = ""
    decimal_mark: str = ""
    totals: str = ""
    mappings: Mappings = field(default_factory=dict)
    skip_unreadable: bool = False


@dataclass(frozen=True)
class Finding:
    """`value` is the cell, kept apart from the message because it may be personal."""

    row: int
    problem: Problem
    column: str = ""
    value: str = ""


@dataclass(frozen=True)
class Question:
    """The file can be read in several ways. `answers` says what each would make of the example."""

    choice: str
    problem: Problem
    answers: dict[str, str]


class Unreadable(Exception):
    """One cell cannot be read."""

    def __init__(self, template: str, **values: object) -> None:
        self.problem = Problem("", template, **values)
