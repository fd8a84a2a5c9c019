"""What guards the staff's sign-in."""

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models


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
