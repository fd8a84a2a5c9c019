"""The format of a backup file.

It is a zip of `manifest.json`, `secret-key`, `uploads/` and, under `tables/`, each table in COPY's
text format. It has no SQL: a restore builds the tables from the migrations that the manifest lists.
So any version of PostgreSQL opens it, with no pg_dump, and so does any later release of Yado.
"""

from datetime import datetime

from pydantic import BaseModel

FORMAT = 1
MANIFEST = "manifest.json"
SECRET = "secret-key"
UPLOADS = "uploads/"


class Table(BaseModel):
    """One table in a backup."""

    name: str
    columns: list[str]
    # The last number that each counting column gave out, so that none is given twice.
    counters: dict[str, int]

    @property
    def member(self) -> str:
        """Return the table's name inside the zip."""
        return f"tables/{self.name}"


class Versioned(BaseModel):
    """The part of a manifest that every format has, which is read first."""

    format: int


class Manifest(Versioned):
    made_at: datetime
    migrations: list[tuple[str, str]]
    tables: list[Table]
