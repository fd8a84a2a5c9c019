"""Money that changes hands at the desk."""

import re
from collections.abc import Iterator
from enum import StrEnum

from reservations.core.errors import Problem, gettext_noop
from reservations.core.text import narrow


class EntryKind(StrEnum):
    PAYMENT = "payment"
    REFUND = "refund"
    CHARGE = "charge"


class Method(StrEnum):
    CASH = "cash"
    CARD = "card"
    TRANSFER = "transfer"
    OTHER = "other"


# Unbroken, or in the groups that cards print. A lookahead, so that digits before it cannot hide it.
_CARD = re.compile(
    r"(?<!\d)(?=([2-6](?:\d{13,18}|\d{3}(?:\W{1,3}\d{4}){3}|\d{3}\W{1,3}\d{6}\W{1,3}\d{4,5}))(?!\d))"
)


def card_number_problems(field: str, text: str) -> Iterator[Problem]:
    if any(_passes_luhn(number) for number in _CARD.findall(narrow(text).replace("ー", "-"))):
        message = gettext_noop("This looks like a card number, which must not be stored. Take it out.")
        yield Problem(field, message)


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
