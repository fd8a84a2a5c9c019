"""JSON values as the API takes them. Nothing is coerced: 2.0 is no count and 20270310 is no date."""

import datetime as dt
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, WithJsonSchema
from pydantic_core import PydanticCustomError

from reservations.core.text import has_control_characters


class StrictModel(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


def written_as(pattern: str, read: Callable[[str], Any], example: str) -> BeforeValidator:
    """Return a validator that reads a string of this pattern, and otherwise asks for the example."""

    def parse(value: object) -> Any:
        try:
            if isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII):
                return read(value)
        except (ValueError, OverflowError):
            pass
        raise PydanticCustomError("format", "Give {example}", {"example": example})

    return BeforeValidator(parse)


def _storable(text: str) -> str:
    if has_control_characters(text, multiline=True):
        raise PydanticCustomError("text", "Remove the control characters")
    return text


def _timestamp(text: str) -> dt.datetime:
    # A + that was not escaped reaches us as a space.
    return dt.datetime.fromisoformat(text.replace(" ", "+")).astimezone(dt.UTC)


Text = Annotated[str, AfterValidator(_storable)]
Date = Annotated[
    dt.date, written_as(r"\d{4}-\d\d-\d\d", dt.date.fromisoformat, 'a date such as "2027-03-10"')
]
Timestamp = Annotated[
    dt.datetime,
    written_as(
        r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[-+ ][\d:]+)",
        _timestamp,
        'a time with its zone, such as "2027-03-10T09:00:00Z"',
    ),
]
Sitting = Annotated[
    Text,
    written_as(
        r"(\d\d:\d\d(:\d\d)?)?",
        lambda text: text and dt.time.fromisoformat(text).isoformat(),
        'a time such as "18:30"',
    ),
]
Amount = Annotated[
    Decimal,
    written_as(r"\d{1,18}(\.\d{1,9})?", Decimal, 'an amount as a string, such as "120.50"'),
    WithJsonSchema({"type": "string", "format": "decimal"}),
]
