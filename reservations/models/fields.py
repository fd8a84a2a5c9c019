"""Field options, validators and abstract models that several models share."""

import zoneinfo
from collections.abc import Collection
from decimal import Decimal
from typing import Any, TypeVar

from babel.numbers import is_currency
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

AnyModel = TypeVar("AnyModel", bound=models.Model, covariant=True)

# For a column that holds an enum's value, so that a new member needs no wider column.
CHOICE_LENGTH = 40
# Three decimals hold every currency's smallest unit exactly.
MONEY: dict[str, Any] = {"max_digits": 21, "decimal_places": 3}
PERCENT: dict[str, Any] = {
    "max_digits": 6,
    "decimal_places": 3,
    "validators": [MinValueValidator(Decimal(0)), MaxValueValidator(Decimal(100))],
}


def time_zones() -> set[str]:
    """Return the IANA time zone names, without the two that stand for no place."""
    return zoneinfo.available_timezones() - {"localtime", "Factory"}


def validate_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError(_("Use a time zone name such as Asia/Tokyo or Europe/Lisbon."))


def validate_currency(code: str) -> None:
    if not is_currency(code):
        raise ValidationError(_("Use a currency code such as JPY or EUR."))


def in_reader_language(default: str, japanese: str) -> str:
    """Return the Japanese text if there is one and Japanese is active, or else the default."""
    return japanese if japanese and get_language() == "ja" else default


class Named(models.Model):
    """An abstract model with a name, and optionally one in Japanese."""

    name = models.CharField(_("name"), max_length=100)
    name_ja = models.CharField(_("name in Japanese"), max_length=100, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.local_name

    @property
    def local_name(self) -> str:
        return in_reader_language(self.name, self.name_ja)


class Described(Named):
    """An abstract model with a name and a description, each optionally in Japanese too."""

    description = models.TextField(_("description"), max_length=2000, blank=True)
    description_ja = models.TextField(_("description in Japanese"), max_length=2000, blank=True)
    # The keys that the hotel file gave last time, so that a key taken out of it goes back to its default.
    file_keys = models.JSONField(default=list, editable=False)

    class Meta:
        abstract = True

    @property
    def local_description(self) -> str:
        return in_reader_language(self.description, self.description_ja)


class Loadable(models.Model):
    """An abstract model for rows that a hotel file can bring.

    `load_hotel` removes only rows that a hotel file brought, never what staff added.
    """

    from_file = models.BooleanField(default=False, editable=False)

    class Meta:
        abstract = True

    def validate_constraints(self, exclude: Collection[str] | None = None) -> None:
        """Check nothing: the set-up services check the same under the lock, in words that staff can follow.

        A ModelForm would otherwise show the constraint's name first. The database still enforces them all.
        """
