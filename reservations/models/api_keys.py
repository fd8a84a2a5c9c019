from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reservations.models.hotels import Hotel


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
