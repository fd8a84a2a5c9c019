"""The JSON form in which dataclasses such as Guest and Stay are stored on operations and bookings."""

from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from reservations.core.stay import Dinner, Guest, Stay

Value = TypeVar("Value")


class Codec(Generic[Value]):
    """A converter between values of one type and what a JSONField stores."""

    def __init__(self, shape: type[Value]) -> None:
        self._adapter = TypeAdapter(shape)

    def dump(self, value: Value) -> Any:
        # Without defaults, a field added later leaves the fingerprints of old requests as they are.
        return self._adapter.dump_python(value, mode="json", exclude_defaults=True)

    def load(self, data: Any) -> Value:
        return self._adapter.validate_python(data)


GUEST = Codec(Guest)
STAY = Codec(Stay)
DINNERS = Codec(tuple[Dinner, ...])
