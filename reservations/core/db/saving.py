"""Saves some of a row's fields."""

from typing import Any

from django.db.models import Model


def save_fields(row: Model, **values: Any) -> None:
    """Set these fields on the object and save only them, so that no stale column is written back."""
    for name, value in values.items():
        setattr(row, name, value)
    row.save(update_fields=list(values))
