"""What guards the staff's sign-in."""

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reservations.models.hotels import Hotel
from reservations.models.operations import Operation


class SignInAttempt(models.Model):
    # Keyed hashes, since people type their password into the box for the name.
    account = models.CharField(max_length=64, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    succeeded = models.BooleanField(default=False)
    expires_at = models.DateTimeField(db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.account


class Authenticator(models.Model):
    """The app on a phone that makes a user's codes."""

    user = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="authenticator"
    )
    secret = models.CharField(max_length=32)
    # The half-minute of the last code taken. Only a later one is good.
    last_step = models.BigIntegerField()
    recovery_digests = ArrayField(models.CharField(max_length=64))

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.user)


class ApiKey(models.Model):
    """Lets a program act for one hotel. The key itself is shown once and never stored."""

    hotel = models.ForeignKey(Hotel, models.CASCADE, related_name="api_keys", verbose_name=_("hotel"))
    name = models.CharField(_("name"), max_length=100, help_text=_("Who or what will use the key."))
    beginning = models.CharField(_("begins with"), max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(_("made"), default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(_("revoked"), null=True, editable=False)

    class Meta:
        verbose_name = _("API key")
        verbose_name_plural = _("API keys")
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class CountedRequest(models.Model):
    """One use of the open forms, counted for a day against a visitor or a recipient."""

    # A keyed hash, so that the table holds no addresses.
    subject = models.CharField(max_length=64, db_index=True)
    operation = models.ForeignKey(Operation, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.subject
