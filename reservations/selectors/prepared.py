"""Querysets that are compiled once, for the reads that every booking makes.

The ORM takes several times longer to build such a query than PostgreSQL takes to answer it, and most of them
run under the hotel's lock.
"""

import json
from collections import namedtuple
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import islice
from typing import Any, TypeVar

import psycopg
from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import Expression, JSONField, Model, QuerySet

AnyModel = TypeVar("AnyModel", bound=Model)


class _Placeholder(Expression):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


def server_cursor() -> CursorWrapper:
    """Django's cursor, but with the values sent apart, so that PostgreSQL keeps the statement's plan."""
    cursor = connection.cursor()
    cursor.cursor = psycopg.Cursor(connection.connection)
    return cursor


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """Turns a function that returns a `values_list` into one that returns its rows, as named tuples.

    Positional arguments choose the query. Keyword arguments are its values: `build` gets placeholders,
    good only as the right side of a plain comparison.
    """

    @cache
    def compiled(shape: tuple[Hashable, ...], names: tuple[str, ...]) -> tuple[str, Any, Any]:
        query = build(*shape, **{name: _Placeholder(name) for name in names}).query
        columns = list(getattr(query, "selected", None) or ())
        return *query.sql_with_params(), namedtuple("Row", columns, rename=True)

    def rows(*shape: Hashable, **values: Any) -> list[Any]:
        sql, params, row = compiled(shape, tuple(values))
        plain = {name: value.pk if isinstance(value, Model) else value for name, value in values.items()}
        with server_cursor() as cursor:
            cursor.execute(sql, [plain[p.name] if isinstance(p, _Placeholder) else p for p in params])
            return list(map(row._make, cursor.fetchall()))

    return rows


def columns_of(model: type[Model], path: str = "", *, without: str = "") -> list[str]:
    return [path + field.attname for field in model._meta.concrete_fields if field.name != without]


def instance_from(model: type[AnyModel], row: Iterator[Any], *, without: str = "") -> AnyModel:
    """Takes the model's `columns_of` off the front of a row. The column left out loads when it is used."""
    fields = [field for field in model._meta.concrete_fields if field.name != without]
    values = [
        json.loads(value) if isinstance(field, JSONField) and value is not None else value
        for field, value in zip(fields, islice(row, len(fields)), strict=True)
    ]
    return model.from_db(connection.alias, [field.attname for field in fields], values)
