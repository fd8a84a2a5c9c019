"""SQL that copies rows out of and into PostgreSQL. Every function runs inside its caller's transaction."""

from typing import IO, Any

from django.apps import apps
from django.db import connection
from psycopg import sql

from hotel.backup.manifest import Table

HISTORY = "django_migrations"
# Migrating fills these, so rows in them are nobody's data.
BOOKKEEPING = (HISTORY, "django_content_type", "auth_permission", "auth_group", "auth_group_permissions")


def run(statement: str, *names: str, values: list[Any] | None = None) -> list[tuple[Any, ...]]:
    """Run a statement and return its rows. Each `{}` in it takes one of the names, quoted."""
    with connection.cursor() as cursor:
        cursor.execute(sql.SQL(statement).format(*map(sql.Identifier, names)).as_string(), values)
        return cursor.fetchall() if cursor.description else []


def use_portable_text() -> None:
    """Fix the text format of values for this transaction, so that a server's settings cannot change it."""
    run("SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL statement_timeout = 0")


def own_tables() -> list[str]:
    """Return the names of Yado's tables.

    They are found by prefix as well as by model, since the database may be a release behind the code.
    """
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs() if app.models_module))
    modelled = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    found = run("SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1")
    return [name for (name,) in found if name.startswith(prefixes) or name in modelled]


def has_data() -> bool:
    """Return whether any table has rows that migrating did not put there."""
    return any(run("SELECT 1 FROM {} LIMIT 1", name) for name in own_tables() if name not in BOOKKEEPING)


def describe(name: str) -> Table:
    """Return a table's columns and counters, for the manifest."""
    columns = run(
        """
        SELECT attname, pg_sequence_last_value(pg_get_serial_sequence(attrelid::regclass::text, attname))
        FROM pg_attribute
        WHERE attrelid = quote_ident(%s)::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
        ORDER BY attnum
        """,
        values=[name],
    )
    return Table(
        name=name,
        columns=[column for column, _ in columns],
        counters={column: last for column, last in columns if last is not None},
    )


def _copy(table: Table, direction: str) -> sql.Composed:
    columns = sql.SQL(", ").join(map(sql.Identifier, table.columns))
    return sql.SQL("COPY {} ({}) {}").format(sql.Identifier(table.name), columns, sql.SQL(direction))


def copy_out(table: Table, file: IO[bytes]) -> None:
    """Write a table's rows to a file, in COPY's text format."""
    with (
        connection.wrap_database_errors,
        connection.connection.cursor().copy(_copy(table, "TO STDOUT")) as rows,
    ):
        file.writelines(rows)


def copy_in(table: Table, file: IO[bytes]) -> None:
    """Read a table's rows from a file, and set its counters."""
    with (
        connection.wrap_database_errors,
        connection.connection.cursor().copy(_copy(table, "FROM STDIN")) as rows,
    ):
        while block := file.read(1 << 20):
            rows.write(block)
    for column, last in table.counters.items():
        run(
            "SELECT setval(pg_get_serial_sequence(quote_ident(%s), %s), %s)",
            values=[table.name, column, last],
        )


def drop_all() -> None:
    """Drop what our migrations made, and leave whatever else shares the database."""
    for name in own_tables():
        run("DROP TABLE {} CASCADE", name)
    for (function,) in run(
        """
        SELECT proname FROM pg_proc JOIN pg_namespace ON pg_namespace.oid = pronamespace
        WHERE nspname = current_schema() AND starts_with(proname, 'yado_')
        """
    ):
        run("DROP FUNCTION {} CASCADE", function)
