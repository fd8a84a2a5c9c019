"""Lets a room type take infants who need no bed."""

import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reservations", "0007_closed_nights_and_taxes"),
    ]

    operations = [
        migrations.AddField(
            model_name="roomtype",
            name="max_infants",
            field=models.PositiveSmallIntegerField(
                blank=True,
                default=0,
                help_text="Children aged 0 to 2 who take no bed, on top of the most guests.",
                validators=[django.core.validators.MaxValueValidator(9)],
                verbose_name="most infants",
            ),
        ),
    ]
