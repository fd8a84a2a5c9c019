"""Reading of one TOML table against a model's fields, with the place in the file of each problem."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import models

from reservations.core.errors import Invalid, Problem
from reservations.setup.hotel_file import values

_NOT_KEYS = ("id", "position", "retired")


@dataclass
class FileTable:
    """The values that the file gives for one row, and where. Keys that it leaves out are not in `values`."""

    where: str
    values: dict[str, Any]
    # The code of its room type, parking type or menu.
    parent: str = ""


@dataclass
class Problems:
    """The problems found so far, each with its place in the file as its `field`."""

    found: list[Problem] = field(default_factory=list)

    def add(self, where: str, template: str, /, **values: object) -> None:
        self.found.append(Problem(where, template, **values))

    def add_all(self, where: str, problems: Iterable[Problem], key: str = "") -> None:
        for problem in problems:
            place = ", ".join(filter(None, [where, key or problem.field]))
            self.add(place, problem.template, **problem.values)

    @contextmanager
    def at(self, where: str, key: str = "") -> Iterator[None]:
        """Catch Invalid from the block, note its problems at this place, and carry on after it."""
        try:
            yield
        except Invalid as error:
            self.add_all(where, error.problems, key)

    def check_keys(self, where: str, table: Iterable[str], known: list[str]) -> set[str]:
        """Note a problem for each unknown key, and return the keys that they were probably meant to be."""
        meant: set[str] = set()
        for key in table:
            if key not in known:
                self.add(where, "Unknown key %(key)r. %(hint)s", key=key[:60], hint=hint(key, known))
                meant.update(_closest(key, known))
        return meant


def hint(written: str, known: list[str]) -> str:
    """Suggest the known word closest to a misspelt one, or else list them all."""
    if close := _closest(written, known):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."


def columns_of(model: type[models.Model]) -> dict[str, models.Field]:
    """Return the model's fields that a table may have as keys, by name."""
    return {
        column.name: column
        for column in model._meta.fields
        if column.editable and not column.is_relation and column.name not in _NOT_KEYS
    }


def read_table(
    problems: Problems,
    where: str,
    table: dict[str, object],
    columns: dict[str, models.Field],
    currency: str,
    other_keys: Iterable[str] = (),
) -> FileTable:
    """Convert a TOML table's values, and note in `problems` each key that is wrong, unknown or missing."""
    meant = problems.check_keys(where, table, [*columns, *other_keys])
    file_table = FileTable(where, {})
    for key, column in columns.items():
        if key in table:
            with problems.at(where, key):
                file_table.values[key] = values.read(column, table[key], currency)
        elif not (column.blank or column.has_default() or key in meant):
            problems.add(where, "The key %(key)r is missing.", key=key)
    return file_table


def _closest(written: str, known: list[str]) -> list[str]:
    return difflib.get_close_matches(written[:60].lower(), known, n=1)
