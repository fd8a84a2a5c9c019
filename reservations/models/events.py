from django.apps import apps
from django.conf import settings
from django.db import models
from django.db.models.options import Options
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reservations.models.bookings import Booking
from reservations.models.hotels import Hotel


class SetupChange(models.Model):
    """Who changed a price, a rule or the stock, and from what to what."""

    class Source(models.TextChoices):
        ADMIN = "admin", _("Admin form")
        CALENDAR = "calendar", _("Calendar")
        FILE = "file", _("Hotel file")

    class Action(models.TextChoices):
        ADDED = "added", _("Added")
        CHANGED = "changed", _("Changed")
        REMOVED = "removed", _("Removed")
        RETIRED = "retired", _("Retired")
        REORDERED = "reordered", _("Reordered")

    hotel = models.ForeignKey(Hotel, models.CASCADE, related_name="setup_changes", verbose_name=_("hotel"))
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    source = models.CharField(_("source"), max_length=8, choices=Source)
    action = models.CharField(_("action"), max_length=9, choices=Action)
    # The model and the name of the row, as text, since the row may be gone.
    subject = models.CharField(max_length=30)
    name = models.TextField(_("name"))
    # [field, before, after] for each value that changed.
    values = models.JSONField(default=list)
    created_at = models.DateTimeField(_("when"), default=timezone.now)

    class Meta:
        verbose_name = _("change to rates and stock")
        verbose_name_plural = _("changes to rates and stock")
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.get_action_display()} {self.subject_meta.verbose_name} {self.name}".strip()

    @property
    def subject_meta(self) -> Options:
        model: type[models.Model] = apps.get_model(self._meta.app_label, self.subject)
        return model._meta


class BookingEvent(models.Model):
    """Something done to a booking outside the ledger, such as a move to another room."""

    booking = models.ForeignKey(Booking, models.PROTECT, related_name="events")
    kind = models.CharField(max_length=30)
    details = models.JSONField(default=dict)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.booking} {self.kind}"
