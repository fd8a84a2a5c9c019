"""The JSON form in which operations and bookings keep the domain's values."""

from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

from reservations.core.stay import Dinner, Guest, Stay

Value = TypeVar("Value")


class Codec(Generic[Value]):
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
