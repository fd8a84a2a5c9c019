"""Querysets that are compiled once and sent together, for the reads that every booking makes.

Building such a query and the trip to PostgreSQL each take longer than answering it, and most of them are
made under the hotel's lock. With plain querysets in their place, the benchmark's bookings a second fell by
about two fifths. So use this for a read that every booking makes, and the plain ORM for all else.

Values skip Django's field preparation and rows skip its converters. `tests/core/test_prepared.py` therefore
runs every one of these beside its plain queryset, and fails if one is not covered.
"""

from collections import namedtuple
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, NamedTuple, TypeVar

import psycopg
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import Expression, Model, QuerySet

AnyModel = TypeVar("AnyModel", bound=Model)


class Read(NamedTuple):
    """A compiled query with its values, to be run alone or by `together`."""

    sql: str
    params: list[Any]
    row: Any

    def rows(self) -> list[Any]:
        with server_cursor() as cursor:
            cursor.execute(self.sql, self.params)
            return list(map(self.row._make, cursor.fetchall()))


class _Placeholder(Expression):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def server_cursor() -> CursorWrapper:
    """Return a Django cursor that sends values apart, so that PostgreSQL keeps the statement's plan."""
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    cursor: Any = psycopg.Cursor(connection.connection)
    # Only in binary do the columns of a nested row keep their types.
    cursor.format = psycopg.pq.Format.BINARY
    return (
        connection.make_debug_cursor(cursor) if connection.queries_logged else connection.make_cursor(cursor)
    )


class PreparedQuery:
    """A function that returns a `values_list`, turned into one that returns a `Read` of named tuples.

    Positional arguments choose the query. Keyword arguments are its values: `build` gets placeholders,
    good only as the right side of a plain comparison.
    """

    def __init__(self, build: Callable[..., QuerySet[Any, Any]]) -> None:
        self.build = build
        self._compiled = cache(self._compile)

    def __call__(self, *shape: Any, **values: Any) -> Read:
        sql, params, row = self._compiled(shape, tuple(values))
        plain = {name: value.pk if isinstance(value, Model) else value for name, value in values.items()}
        return Read(sql, [plain[p.name] if isinstance(p, _Placeholder) else p for p in params], row)

    def _compile(self, shape: tuple[Hashable, ...], names: tuple[str, ...]) -> tuple[str, Any, Any]:
        query = self.build(*shape, **{name: _Placeholder(name) for name in names}).query
        columns = list(getattr(query, "selected", None) or ())
        return *query.sql_with_params(), namedtuple("Row", columns, rename=True)


prepared = PreparedQuery


def together(*reads: Read) -> list[list[Any]]:
    """Return each read's rows from one statement, and so one moment. For thousands, `rows` is quicker."""
    with server_cursor() as cursor:
        arrays = ", ".join(f"ARRAY(SELECT found FROM ({read.sql}) found)" for read in reads)
        cursor.execute(f"SELECT {arrays}", [param for read in reads for param in read.params])
        return [list(map(read.row._make, rows)) for read, rows in zip(reads, cursor.fetchone(), strict=True)]


@prepared
def rows_of(model: type[Model], *only: str, **filters: Any) -> Any:
    """Read rows that have the model's columns as attributes, or only the named ones and the id."""
    fields = model._meta.concrete_fields
    columns = [field.attname for field in fields if not only or field.primary_key or field.name in only]
    return model._default_manager.filter(**filters).values_list(*columns)


def instance_of(model: type[AnyModel], row: Any) -> AnyModel:
    """Make a model instance of a row from `rows_of`. A column that was left out loads when it is used."""
    return model.from_db(connection.alias, row._fields, row)
