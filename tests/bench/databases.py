"""The product's own PostgreSQL, which syncs every commit, and copies of one database in it."""

from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from hotel.stack import database
from hotel.stack.folder import DataFolder
from hotel.stack.postgres import DATABASE, Postgres


@contextmanager
def server(name):
    """Leaves this process connected to a new, migrated database of that name."""
    with Postgres(DataFolder(settings.DATA_DIR)).running() as postgres:
        database.connect_to(postgres)
        copy("template0", name)
        call_command("migrate", verbosity=0)
        assert sql("SELECT current_setting('fsync'), current_setting('synchronous_commit')") == [("on", "on")]
        yield postgres
        connection.close()


def copy(original, name):
    use(DATABASE)
    sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
    sql(f"CREATE DATABASE {name} TEMPLATE {original}")
    # Otherwise the copy would be written out during a measurement.
    sql("CHECKPOINT")
    use(name)


def use(name):
    connection.close()
    connection.settings_dict["NAME"] = name


def sql(statement, values=None):
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else []
