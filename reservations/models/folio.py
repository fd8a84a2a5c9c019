"""Payments, refunds, extra charges and receipts. A trigger keeps these rows as they were written.

It allows one change, for erasing a guest: blanking `FolioEntry.note`, its copies on receipts, or
`Receipt.recipient`.
"""

from enum import StrEnum

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from reservations.models.bookings import Booking
from reservations.models.fields import CHOICE_LENGTH, MONEY
from reservations.models.hotels import Hotel


class FolioEntryKind(StrEnum):
    PAYMENT = "payment"
    REFUND = "refund"
    CHARGE = "charge"


class PaymentMethod(StrEnum):
    CASH = "cash"
    CARD = "card"
    TRANSFER = "transfer"
    OTHER = "other"


ENTRY_KINDS = {
    FolioEntryKind.PAYMENT.value: _("Payment"),
    FolioEntryKind.REFUND.value: _("Refund"),
    FolioEntryKind.CHARGE.value: _("Extra charge"),
}
PAYMENT_METHODS = {
    PaymentMethod.CASH.value: _("Cash"),
    PaymentMethod.CARD.value: _("Card"),
    PaymentMethod.TRANSFER.value: _("Bank transfer"),
    PaymentMethod.OTHER.value: _("Other"),
}


class FolioEntry(models.Model):
    """A payment, a refund or an extra charge. A mistake is put right by a row with the opposite amount."""

    booking = models.ForeignKey(Booking, models.PROTECT, related_name="folio_entries", db_index=False)
    kind = models.CharField(_("kind"), max_length=CHOICE_LENGTH, choices=ENTRY_KINDS)
    method = models.CharField(_("method"), max_length=CHOICE_LENGTH, choices=PAYMENT_METHODS, blank=True)
    amount = models.DecimalField(_("amount"), **MONEY)
    # The tax lines inside an extra charge.
    taxes = models.JSONField(default=list)
    note = models.CharField(_("note"), max_length=200, blank=True)
    reverses = models.OneToOneField("self", models.PROTECT, null=True, related_name="reversal")
    key = models.CharField(max_length=255)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name = _("payment or charge")
        verbose_name_plural = _("payments and charges")
        ordering = ["id"]
        default_permissions = []
        # Roles and accounts hold the permission under this name.
        permissions = [("add_accountentry", "Can add payment or charge")]
        constraints = [
            models.UniqueConstraint(fields=["booking", "key"], name="one_entry_a_key"),
            models.CheckConstraint(
                condition=Q(amount__gt=0, reverses__isnull=True) | Q(amount__lt=0, reverses__isnull=False),
                name="only_a_reversal_is_negative",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.amount}"


class Receipt(models.Model):
    hotel = models.ForeignKey(Hotel, models.PROTECT, related_name="receipts", db_index=False)
    number = models.PositiveIntegerField()
    booking = models.ForeignKey(Booking, models.PROTECT, related_name="receipts")
    recipient = models.CharField(_("made out to"), max_length=200, blank=True)
    language = models.CharField(max_length=8)
    # A stored `folio.statements.Statement`.
    statement = models.JSONField()
    replaces = models.OneToOneField("self", models.PROTECT, null=True, related_name="replacement")
    key = models.CharField(max_length=255)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = _("receipt")
        verbose_name_plural = _("receipts")
        ordering = ["id"]
        default_permissions = ["add"]
        constraints = [models.UniqueConstraint(fields=["hotel", "number"], name="receipt_number_once")]

    def __str__(self) -> str:
        return f"{self.number:06}"
