"""Querysets that are compiled once and sent together, for the reads that every booking makes.

Building such a query and the trip to PostgreSQL each take longer than answering it, and most of them
are made under the hotel's lock.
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
    """Django's cursor, but with the values sent apart, so that PostgreSQL keeps the statement's plan."""
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    cursor: Any = psycopg.Cursor(connection.connection)
    # Only in binary do the columns of a nested row keep their types.
    cursor.format = psycopg.pq.Format.BINARY
    return (
        connection.make_debug_cursor(cursor) if connection.queries_logged else connection.make_cursor(cursor)
    )


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., Read]:
    """Turns a function that returns a `values_list` into one that returns a `Read` of named tuples.

    Positional arguments choose the query. Keyword arguments are its values: `build` gets placeholders,
    good only as the right side of a plain comparison.
    """

    @cache
    def compiled(shape: tuple[Hashable, ...], names: tuple[str, ...]) -> tuple[str, Any, Any]:
        query = build(*shape, **{name: _Placeholder(name) for name in names}).query
        columns = list(getattr(query, "selected", None) or ())
        return *query.sql_with_params(), namedtuple("Row", columns, rename=True)

    def read(*shape: Hashable, **values: Any) -> Read:
        sql, params, row = compiled(shape, tuple(values))
        plain = {name: value.pk if isinstance(value, Model) else value for name, value in values.items()}
        return Read(sql, [plain[p.name] if isinstance(p, _Placeholder) else p for p in params], row)

    return read


def together(*reads: Read) -> list[list[Any]]:
    """The rows of each, from one statement, and so from one moment. Slower than `rows` for thousands."""
    with server_cursor() as cursor:
        arrays = ", ".join(f"ARRAY(SELECT found FROM ({read.sql}) found)" for read in reads)
        cursor.execute(f"SELECT {arrays}", [param for read in reads for param in read.params])
        return [list(map(read.row._make, rows)) for read, rows in zip(reads, cursor.fetchone(), strict=True)]


@prepared
def rows_of(model: type[Model], *only: str, **filters: Any) -> Any:
    """Each row has the model's columns as attributes, or only these and its id."""
    fields = model._meta.concrete_fields
    columns = [field.attname for field in fields if not only or field.primary_key or field.name in only]
    return model._default_manager.filter(**filters).values_list(*columns)


def instance_of(model: type[AnyModel], row: Any) -> AnyModel:
    """From one of `rows_of`. A column that was left out loads when it is used."""
    return model.from_db(connection.alias, row._fields, row)
