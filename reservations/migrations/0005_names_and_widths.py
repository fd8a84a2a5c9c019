"""Renames a model and a column, and widens the columns that hold an enum's value."""

import django.contrib.postgres.fields
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reservations", "0004_tallies"),
    ]

    operations = [
        migrations.RenameModel("AccountEntry", "FolioEntry"),
        migrations.RenameField("booking", "lookalike_of", "possible_duplicate_of"),
        migrations.AlterModelOptions(
            name="folioentry",
            options={
                "default_permissions": [],
                "ordering": ["id"],
                "permissions": [("add_accountentry", "Can add payment or charge")],
                "verbose_name": "payment or charge",
                "verbose_name_plural": "payments and charges",
            },
        ),
        migrations.AlterField(
            model_name="booking",
            name="channel",
            field=models.CharField(
                choices=[
                    ("web", "Booking form"),
                    ("api", "API"),
                    ("desk", "Front desk"),
                    ("import", "Import"),
                ],
                max_length=40,
                verbose_name="source",
            ),
        ),
        migrations.AlterField(
            model_name="booking",
            name="status",
            field=models.CharField(
                choices=[
                    ("pending", "Pending"),
                    ("confirmed", "Confirmed"),
                    ("rejected", "Not booked"),
                    ("cancelled", "Cancelled"),
                    ("checked_in", "Checked in"),
                    ("checked_out", "Checked out"),
                    ("no_show", "No-show"),
                ],
                default="pending",
                max_length=40,
                verbose_name="status",
            ),
        ),
        migrations.AlterField(
            model_name="deadletter",
            name="step",
            field=models.CharField(
                choices=[
                    ("room", "Room"),
                    ("dinner", "Dinner"),
                    ("parking", "Parking"),
                    ("booking", "Booking"),
                ],
                max_length=40,
                verbose_name="step",
            ),
        ),
        migrations.AlterField(
            model_name="folioentry",
            name="booking",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="folio_entries",
                to="reservations.booking",
            ),
        ),
        migrations.AlterField(
            model_name="folioentry",
            name="kind",
            field=models.CharField(
                choices=[("payment", "Payment"), ("refund", "Refund"), ("charge", "Extra charge")],
                max_length=40,
                verbose_name="kind",
            ),
        ),
        migrations.AlterField(
            model_name="folioentry",
            name="method",
            field=models.CharField(
                blank=True,
                choices=[
                    ("cash", "Cash"),
                    ("card", "Card"),
                    ("transfer", "Bank transfer"),
                    ("other", "Other"),
                ],
                max_length=40,
                verbose_name="method",
            ),
        ),
        migrations.AlterField(
            model_name="ledgerentry",
            name="action",
            field=models.CharField(
                choices=[("reserve", "Reserve"), ("release", "Give back"), ("confirm", "Confirm")],
                max_length=40,
                verbose_name="action",
            ),
        ),
        migrations.AlterField(
            model_name="ledgerentry",
            name="outcome",
            field=models.CharField(
                choices=[("done", "Done"), ("refused", "Refused"), ("nothing", "Nothing to do")],
                max_length=40,
                verbose_name="outcome",
            ),
        ),
        migrations.AlterField(
            model_name="ledgerentry",
            name="step",
            field=models.CharField(
                choices=[
                    ("room", "Room"),
                    ("dinner", "Dinner"),
                    ("parking", "Parking"),
                    ("booking", "Booking"),
                ],
                max_length=40,
                verbose_name="step",
            ),
        ),
        migrations.AlterField(
            model_name="mail",
            name="topic",
            field=models.CharField(
                choices=[
                    ("confirmation", "Confirmation"),
                    ("change", "Change"),
                    ("cancellation", "Cancellation"),
                    ("refusal", "Refusal"),
                    ("links", "Lost link"),
                    ("stock_held", "Alert: stock not given back"),
                    ("stock_waiting", "Alert: waiting for staff"),
                ],
                max_length=40,
                verbose_name="message",
            ),
        ),
        migrations.AlterField(
            model_name="operation",
            name="channel",
            field=models.CharField(
                choices=[
                    ("web", "Booking form"),
                    ("api", "API"),
                    ("desk", "Front desk"),
                    ("import", "Import"),
                ],
                max_length=40,
                verbose_name="source",
            ),
        ),
        migrations.AlterField(
            model_name="operation",
            name="kind",
            field=models.CharField(
                choices=[("book", "New booking"), ("amend", "Amendment"), ("cancel", "Cancellation")],
                max_length=40,
                verbose_name="kind",
            ),
        ),
        migrations.AlterField(
            model_name="operation",
            name="reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("room_sold_out", "No room left"),
                    ("dinner_sold_out", "No dinner left"),
                    ("parking_full", "Car park full"),
                    ("system_error", "System error"),
                ],
                max_length=40,
                verbose_name="reason",
            ),
        ),
        migrations.AlterField(
            model_name="operation",
            name="steps",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=40), size=None
            ),
        ),
        migrations.AlterField(
            model_name="outcometally",
            name="kind",
            field=models.CharField(max_length=40),
        ),
        migrations.AlterField(
            model_name="outcometally",
            name="outcome",
            field=models.CharField(max_length=40),
        ),
        migrations.AlterField(
            model_name="priceline",
            name="kind",
            field=models.CharField(
                choices=[
                    ("room", "Room"),
                    ("dinner", "Dinner"),
                    ("parking", "Parking"),
                    ("tax", "Tax"),
                    ("adjustment", "Adjustment"),
                ],
                max_length=40,
            ),
        ),
    ]
