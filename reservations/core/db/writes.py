"""`bulk_create` and `save` for the rows that every booking writes, with a statement that is planned once.

The rows travel as JSON, which PostgreSQL reads by the table's own column types.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from django.db.models import Model

from reservations.core.db.prepared import server_cursor


def insert(*rows: Model) -> None:
    """Takes one or more new rows, of any tables, in one trip, and gives each its id."""
    tables: defaultdict[type[Model], list[Model]] = defaultdict(list)
    for row in rows:
        tables[type(row)].append(row)
    with server_cursor() as cursor:
        values = [
            _json([{name: getattr(row, name) for name in _columns(model)} for row in table])
            for model, table in tables.items()
        ]
        cursor.execute(_insert_sql(*tables), values)
        for table, ids in zip(tables.values(), cursor.fetchone(), strict=True):
            for row, pk in zip(table, ids, strict=True):
                row.pk, row._state.adding, row._state.db = pk, False, cursor.db.alias


def update(row: Model, **columns: Any) -> None:
    """Sets these columns on the object and in its row. A relation goes by its `_id`."""
    for name, value in columns.items():
        setattr(row, name, value)
    table, names = row._meta.db_table, _quoted(columns)
    with server_cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET ({names}) = (SELECT {names} FROM json_populate_record(NULL::{table}, %s))"
            " WHERE id = %s",
            [_json(columns), row.pk],
        )


@cache
def _insert_sql(*models: type[Model]) -> str:
    inserts, ids = [], []
    for model in models:
        table, names = model._meta.db_table, _quoted(_columns(model))
        inserts.append(
            f"new_{table} AS (INSERT INTO {table} ({names})"
            f" SELECT {names} FROM json_populate_recordset(NULL::{table}, %s) RETURNING id)"
        )
        ids.append(f"ARRAY(SELECT id FROM new_{table})")
    return f"WITH {', '.join(inserts)} SELECT {', '.join(ids)}"


@cache
def _columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if not field.primary_key]


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _json(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)
