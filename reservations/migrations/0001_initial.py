import datetime
import uuid
from decimal import Decimal

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import reservations.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Hotel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("name_ja", models.CharField(blank=True, max_length=100, verbose_name="name in Japanese")),
                ("description", models.TextField(blank=True, max_length=2000, verbose_name="description")),
                (
                    "description_ja",
                    models.TextField(blank=True, max_length=2000, verbose_name="description in Japanese"),
                ),
                ("file_keys", models.JSONField(default=list, editable=False)),
                ("slug", models.SlugField(unique=True, verbose_name="short name for addresses")),
                (
                    "time_zone",
                    models.CharField(
                        max_length=64,
                        validators=[reservations.models.fields.validate_time_zone],
                        verbose_name="time zone",
                    ),
                ),
                (
                    "currency",
                    models.CharField(
                        max_length=3,
                        validators=[reservations.models.fields.validate_currency],
                        verbose_name="currency",
                    ),
                ),
                ("address", models.CharField(blank=True, max_length=300, verbose_name="address")),
                (
                    "address_ja",
                    models.CharField(blank=True, max_length=300, verbose_name="address in Japanese"),
                ),
                ("phone", models.CharField(blank=True, max_length=40, verbose_name="phone")),
                (
                    "email",
                    models.EmailField(
                        blank=True,
                        help_text="Guests' replies and alerts go here.",
                        max_length=254,
                        verbose_name="e-mail",
                    ),
                ),
                (
                    "check_in_time",
                    models.TimeField(default=datetime.time(15, 0), verbose_name="check-in from"),
                ),
                (
                    "check_out_time",
                    models.TimeField(default=datetime.time(10, 0), verbose_name="check-out by"),
                ),
                (
                    "dinner_cutoff",
                    models.TimeField(
                        blank=True,
                        help_text="Leave empty for no cut-off.",
                        null=True,
                        verbose_name="last order for dinner",
                    ),
                ),
                (
                    "dinner_cutoff_days",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[django.core.validators.MaxValueValidator(30)],
                        verbose_name="days before the dinner",
                    ),
                ),
                (
                    "online_max_nights",
                    models.PositiveSmallIntegerField(
                        default=14,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="most nights in an online booking",
                    ),
                ),
                (
                    "online_max_rooms",
                    models.PositiveSmallIntegerField(
                        default=3,
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="most rooms in an online booking",
                    ),
                ),
                (
                    "online_max_cars",
                    models.PositiveSmallIntegerField(
                        default=3, verbose_name="most cars in an online booking"
                    ),
                ),
                (
                    "online_extra_portions",
                    models.PositiveSmallIntegerField(
                        default=2, verbose_name="most dinners beyond the party's size in an online booking"
                    ),
                ),
                (
                    "staff",
                    models.ManyToManyField(
                        blank=True, related_name="hotels", to=settings.AUTH_USER_MODEL, verbose_name="staff"
                    ),
                ),
            ],
            options={
                "verbose_name": "hotel",
                "verbose_name_plural": "hotels",
                "ordering": ["name", "id"],
                "permissions": [
                    ("view_kitchen_list", "Can view the kitchen list"),
                    ("view_parking_list", "Can view the parking list"),
                    ("view_housekeeping_list", "Can view the housekeeping list"),
                    ("view_reports", "Can view reports"),
                    ("manage_staff", "Can manage staff"),
                    ("erase_guest", "Can erase a guest's personal data"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Authenticator",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="authenticator",
                        serialize=False,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("secret", models.CharField(max_length=32)),
                ("last_step", models.BigIntegerField()),
                (
                    "recovery_digests",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=64), size=None
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="SignInAttempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("account", models.CharField(db_index=True, max_length=64)),
                ("address", models.CharField(db_index=True, max_length=64)),
                ("succeeded", models.BooleanField(default=False)),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="WorkerReport",
            fields=[
                ("queue", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="AuditResult",
            fields=[
                (
                    "hotel",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="audit_result",
                        serialize=False,
                        to="reservations.hotel",
                    ),
                ),
                ("checked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("findings", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Who or what will use the key.", max_length=100, verbose_name="name"
                    ),
                ),
                ("beginning", models.CharField(editable=False, max_length=12, verbose_name="begins with")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, editable=False, verbose_name="made"
                    ),
                ),
                ("revoked_at", models.DateTimeField(editable=False, null=True, verbose_name="revoked")),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_keys",
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "API key",
                "verbose_name_plural": "API keys",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("note", models.CharField(max_length=200, verbose_name="reason")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(blank=True, max_length=255)),
                (
                    "awaited",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.DateField(), default=list, size=None
                    ),
                ),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "ended_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="blocks",
                        to="reservations.hotel",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Booking",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reference", models.CharField(max_length=9, unique=True, verbose_name="reference")),
                (
                    "old_reference",
                    models.CharField(blank=True, max_length=100, verbose_name="reference in the old system"),
                ),
                ("token", models.CharField(editable=False, max_length=43, unique=True)),
                (
                    "status",
                    models.CharField(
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
                        max_length=12,
                        verbose_name="status",
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("web", "Booking form"),
                            ("api", "API"),
                            ("desk", "Front desk"),
                            ("import", "Import"),
                        ],
                        max_length=6,
                        verbose_name="source",
                    ),
                ),
                ("language", models.CharField(max_length=8, verbose_name="language")),
                ("name", models.CharField(max_length=200, verbose_name="guest")),
                ("folded_name", models.TextField(editable=False)),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="e-mail")),
                ("phone", models.CharField(blank=True, max_length=40, verbose_name="phone")),
                ("allergies", models.TextField(blank=True, max_length=1000, verbose_name="allergies")),
                ("notes", models.TextField(blank=True, max_length=4000, verbose_name="notes")),
                ("search_text", models.TextField(default="", editable=False)),
                (
                    "search_hashes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.SmallIntegerField(), default=list, editable=False, size=None
                    ),
                ),
                ("check_in", models.DateField(verbose_name="check-in")),
                ("check_out", models.DateField(verbose_name="check-out")),
                ("currency", models.CharField(max_length=3, verbose_name="currency")),
                ("total", models.DecimalField(decimal_places=3, max_digits=21, verbose_name="total")),
                ("fee_tiers", models.JSONField(default=list)),
                (
                    "cancellation_fee",
                    models.DecimalField(
                        decimal_places=3, default=Decimal("0"), max_digits=21, verbose_name="cancellation fee"
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="made")),
                (
                    "updated_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="changed"),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="bookings",
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
                (
                    "lookalike_of",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reservations.booking",
                        verbose_name="looks like",
                    ),
                ),
            ],
            options={
                "verbose_name": "booking",
                "verbose_name_plural": "bookings",
            },
        ),
        migrations.CreateModel(
            name="AccountEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("payment", "Payment"), ("refund", "Refund"), ("charge", "Extra charge")],
                        max_length=7,
                        verbose_name="kind",
                    ),
                ),
                (
                    "method",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("cash", "Cash"),
                            ("card", "Card"),
                            ("transfer", "Bank transfer"),
                            ("other", "Other"),
                        ],
                        max_length=8,
                        verbose_name="method",
                    ),
                ),
                ("amount", models.DecimalField(decimal_places=3, max_digits=21, verbose_name="amount")),
                ("taxes", models.JSONField(default=list)),
                ("note", models.CharField(blank=True, max_length=200, verbose_name="note")),
                ("key", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "reverses",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reversal",
                        to="reservations.accountentry",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "booking",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="entries",
                        to="reservations.booking",
                    ),
                ),
            ],
            options={
                "verbose_name": "payment or charge",
                "verbose_name_plural": "payments and charges",
                "ordering": ["id"],
                "default_permissions": ["add"],
            },
        ),
        migrations.CreateModel(
            name="BookingEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=30)),
                ("details", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "booking",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="reservations.booking",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="BookingImport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("content", models.BinaryField()),
                ("choices", models.JSONField(default=dict)),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("preview", "Not started"),
                            ("running", "Running"),
                            ("done", "Finished"),
                            ("stopped", "Stopped"),
                        ],
                        default="preview",
                        max_length=7,
                    ),
                ),
                ("total", models.PositiveIntegerField(default=0)),
                ("booked", models.PositiveIntegerField(default=0)),
                ("known", models.PositiveIntegerField(default=0)),
                ("left_out", models.PositiveIntegerField(default=0)),
                ("findings", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("dispatched_at", models.DateTimeField(null=True)),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="reservations.hotel",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "import",
                "verbose_name_plural": "imports",
                "ordering": ["id"],
                "default_permissions": ["add"],
            },
        ),
        migrations.CreateModel(
            name="CancellationTier",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("from_file", models.BooleanField(default=False, editable=False)),
                (
                    "days_before",
                    models.PositiveSmallIntegerField(
                        validators=[django.core.validators.MaxValueValidator(1100)],
                        verbose_name="from this many days before arrival",
                    ),
                ),
                (
                    "percent",
                    models.DecimalField(
                        decimal_places=3,
                        max_digits=6,
                        validators=[
                            django.core.validators.MinValueValidator(Decimal("0")),
                            django.core.validators.MaxValueValidator(Decimal("100")),
                        ],
                        verbose_name="percent of the total",
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cancellation_tiers",
                        to="reservations.hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "cancellation fee",
                "verbose_name_plural": "cancellation fees",
                "ordering": ["-days_before"],
            },
        ),
        migrations.CreateModel(
            name="ChildBand",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("from_file", models.BooleanField(default=False, editable=False)),
                (
                    "max_age",
                    models.PositiveSmallIntegerField(
                        validators=[django.core.validators.MaxValueValidator(17)], verbose_name="up to age"
                    ),
                ),
                (
                    "percent",
                    models.DecimalField(
                        decimal_places=3,
                        max_digits=6,
                        validators=[
                            django.core.validators.MinValueValidator(Decimal("0")),
                            django.core.validators.MaxValueValidator(Decimal("100")),
                        ],
                        verbose_name="percent of the adult price",
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="child_bands",
                        to="reservations.hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "child age band",
                "verbose_name_plural": "child age bands",
                "ordering": ["max_age"],
            },
        ),
        migrations.CreateModel(
            name="DeadLetter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("room", "Room"),
                            ("dinner", "Dinner"),
                            ("parking", "Parking"),
                            ("booking", "Booking"),
                        ],
                        max_length=7,
                        verbose_name="step",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("retrying", "Being retried"),
                            ("waiting", "Waiting for staff"),
                            ("resolved", "Resolved"),
                        ],
                        default="retrying",
                        max_length=8,
                        verbose_name="state",
                    ),
                ),
                ("error", models.CharField(blank=True, max_length=100)),
                ("attempts", models.PositiveIntegerField(default=0, verbose_name="slow retries")),
                ("next_attempt_at", models.DateTimeField(null=True, verbose_name="next try")),
                ("signal_due", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="since")),
                ("dispatched_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("resolved_at", models.DateTimeField(null=True, verbose_name="resolved")),
                ("note", models.TextField(blank=True, max_length=1000, verbose_name="note")),
                (
                    "resolved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "stock not given back",
                "verbose_name_plural": "stock not given back",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ImportedBooking",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=40)),
                ("fingerprint", models.CharField(max_length=32)),
                ("likeness", models.CharField(max_length=32)),
                (
                    "booking",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="imported",
                        to="reservations.booking",
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reservations.hotel",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="ImportMapping",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=10)),
                ("spelling", models.CharField(max_length=300)),
                ("target", models.CharField(max_length=50)),
                (
                    "hotel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="import_mappings",
                        to="reservations.hotel",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Menu",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("name_ja", models.CharField(blank=True, max_length=100, verbose_name="name in Japanese")),
                ("description", models.TextField(blank=True, max_length=2000, verbose_name="description")),
                (
                    "description_ja",
                    models.TextField(blank=True, max_length=2000, verbose_name="description in Japanese"),
                ),
                ("file_keys", models.JSONField(default=list, editable=False)),
                ("from_file", models.BooleanField(default=False, editable=False)),
                ("position", models.PositiveIntegerField(default=0, verbose_name="order")),
                ("retired", models.BooleanField(default=False, verbose_name="retired")),
                ("code", models.CharField(max_length=50, verbose_name="code")),
                ("price", models.DecimalField(decimal_places=3, max_digits=21, verbose_name="price")),
                ("portions", models.PositiveIntegerField(verbose_name="portions each evening")),
                (
                    "sittings",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TimeField(),
                        blank=True,
                        default=list,
                        size=None,
                        verbose_name="sittings",
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "menu",
                "verbose_name_plural": "menus",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_related_name": "menus",
            },
        ),
        migrations.CreateModel(
            name="DinnerStock",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("from_file", models.BooleanField(default=False, editable=False)),
                ("night", models.DateField(verbose_name="evening")),
                ("portions", models.PositiveIntegerField(verbose_name="portions")),
                (
                    "menu",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stock",
                        to="reservations.menu",
                        verbose_name="menu",
                    ),
                ),
            ],
            options={
                "verbose_name": "dinner stock",
                "verbose_name_plural": "dinner stock",
                "ordering": ["night", "id"],
            },
        ),
        migrations.CreateModel(
            name="DinnerHold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("night", models.DateField()),
                ("portions", models.PositiveIntegerField()),
                (
                    "booking",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dinner_holds",
                        to="reservations.booking",
                    ),
                ),
                (
                    "menu",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="holds",
                        to="reservations.menu",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BookedDinner",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("night", models.DateField(verbose_name="evening")),
                ("portions", models.PositiveSmallIntegerField(verbose_name="portions")),
                ("sitting", models.TimeField(blank=True, null=True, verbose_name="sitting")),
                (
                    "booking",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="dinners",
                        to="reservations.booking",
                    ),
                ),
                (
                    "menu",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="booked",
                        to="reservations.menu",
                        verbose_name="menu",
                    ),
                ),
            ],
            options={
                "ordering": ["night", "id"],
            },
        ),
        migrations.CreateModel(
            name="Operation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[("book", "New booking"), ("amend", "Amendment"), ("cancel", "Cancellation")],
                        max_length=6,
                        verbose_name="kind",
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("web", "Booking form"),
                            ("api", "API"),
                            ("desk", "Front desk"),
                            ("import", "Import"),
                        ],
                        max_length=6,
                        verbose_name="source",
                    ),
                ),
                ("key", models.CharField(max_length=255)),
                ("fingerprint", models.CharField(max_length=64)),
                ("guest", models.JSONField(null=True)),
                ("stay", models.JSONField(null=True)),
                ("lines", models.JSONField(null=True)),
                ("fee_tiers", models.JSONField(null=True)),
                ("fee", models.DecimalField(decimal_places=3, default=Decimal("0"), max_digits=21)),
                (
                    "steps",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=7), size=None
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("running", "Running"), ("succeeded", "Succeeded"), ("failed", "Failed")],
                        default="running",
                        max_length=9,
                        verbose_name="state",
                    ),
                ),
                ("phase", models.CharField(default="taking", max_length=9)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("room_sold_out", "No room left"),
                            ("dinner_sold_out", "No dinner left"),
                            ("parking_full", "Car park full"),
                            ("system_error", "System error"),
                        ],
                        max_length=15,
                        verbose_name="reason",
                    ),
                ),
                ("waiting", models.BooleanField(default=False)),
                ("dismissed", models.BooleanField(default=False)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="requested"),
                ),
                ("dispatched_at", models.DateTimeField(null=True)),
                ("settled_at", models.DateTimeField(null=True, verbose_name="settled")),
                (
                    "booking",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="operations",
                        to="reservations.booking",
                        verbose_name="booking",
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="operations",
                        to="reservations.hotel",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "operation",
                "verbose_name_plural": "operations",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Mail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False)),
                (
                    "topic",
                    models.CharField(
                        choices=[
                            ("confirmation", "Confirmation"),
                            ("change", "Change"),
                            ("cancellation", "Cancellation"),
                            ("refusal", "Refusal"),
                            ("links", "Lost link"),
                            ("stock_held", "Alert: stock not given back"),
                            ("stock_waiting", "Alert: waiting for staff"),
                        ],
                        max_length=13,
                        verbose_name="message",
                    ),
                ),
                ("recipient", models.EmailField(blank=True, max_length=254, verbose_name="to")),
                ("language", models.CharField(max_length=8)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "To be sent"),
                            ("waiting", "Waiting for staff"),
                            ("sent", "Sent"),
                            ("saved", "Saved to a file, not sent"),
                            ("not_needed", "No longer needed"),
                            ("dismissed", "Dismissed"),
                        ],
                        default="queued",
                        max_length=10,
                        verbose_name="state",
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0, verbose_name="failed tries")),
                ("error", models.CharField(blank=True, max_length=300, verbose_name="last error")),
                ("failing_since", models.DateTimeField(null=True)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="next try")),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="queued"),
                ),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "booking",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mail",
                        to="reservations.booking",
                        verbose_name="booking",
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mail",
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
                (
                    "letter",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="reservations.deadletter",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="mail",
                        to="reservations.operation",
                    ),
                ),
            ],
            options={
                "verbose_name": "e-mail message",
                "verbose_name_plural": "e-mail messages",
                "ordering": ["id"],
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("room", "Room"),
                            ("dinner", "Dinner"),
                            ("parking", "Parking"),
                            ("booking", "Booking"),
                        ],
                        max_length=7,
                        verbose_name="step",
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[("reserve", "Reserve"), ("release", "Give back"), ("confirm", "Confirm")],
                        max_length=7,
                        verbose_name="action",
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[("done", "Done"), ("refused", "Refused"), ("nothing", "Nothing to do")],
                        max_length=7,
                        verbose_name="outcome",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "operation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="ledger",
                        to="reservations.operation",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="deadletter",
            name="operation",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="dead_letters",
                to="reservations.operation",
            ),
        ),
        migrations.CreateModel(
            name="CountedRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("subject", models.CharField(db_index=True, max_length=64)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "operation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reservations.operation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OutcomeTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=6)),
                ("outcome", models.CharField(max_length=15)),
                ("within", models.FloatField()),
                ("count", models.BigIntegerField()),
                ("seconds", models.FloatField()),
                (
                    "hotel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reservations.hotel",
                    ),
                ),
            ],
            options={
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="PriceLine",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("room", "Room"),
                            ("dinner", "Dinner"),
                            ("parking", "Parking"),
                            ("tax", "Tax"),
                            ("adjustment", "Adjustment"),
                        ],
                        max_length=10,
                    ),
                ),
                ("night", models.DateField()),
                ("code", models.CharField(blank=True, max_length=100)),
                ("slot", models.PositiveIntegerField()),
                ("quantity", models.PositiveIntegerField()),
                ("unit_price", models.DecimalField(decimal_places=3, max_digits=21)),
                ("amount", models.DecimalField(decimal_places=3, max_digits=21)),
                ("tax", models.DecimalField(decimal_places=3, max_digits=21)),
                (
                    "percent",
                    models.DecimalField(
                        decimal_places=3,
                        max_digits=6,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(Decimal("0")),
                            django.core.validators.MaxValueValidator(Decimal("100")),
                        ],
                    ),
                ),
                ("included", models.BooleanField()),
                (
                    "booking",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="lines",
                        to="reservations.booking",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("recipient", models.CharField(blank=True, max_length=200, verbose_name="made out to")),
                ("language", models.CharField(max_length=8)),
                ("statement", models.JSONField()),
                ("key", models.CharField(max_length=255)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "booking",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="receipts",
                        to="reservations.booking",
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="receipts",
                        to="reservations.hotel",
                    ),
                ),
                (
                    "replaces",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="replacement",
                        to="reservations.receipt",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "receipt",
                "verbose_name_plural": "receipts",
                "ordering": ["id"],
                "default_permissions": ["add"],
            },
        ),
        migrations.CreateModel(
            name="Room",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("from_file", models.BooleanField(default=False, editable=False)),
                ("position", models.PositiveIntegerField(default=0, verbose_name="order")),
                ("retired", models.BooleanField(default=False, verbose_name="retired")),
                ("name", models.CharField(max_length=50, verbose_name="name")),
                ("added_on", models.DateField(editable=False, null=True)),
                ("retired_on", models.DateField(editable=False, null=True)),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "room",
                "verbose_name_plural": "rooms",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_related_name": "rooms",
            },
        ),
        migrations.CreateModel(
            name="RoomHold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("night", models.DateField()),
                ("slot", models.PositiveIntegerField(default=0)),
                ("pinned", models.BooleanField(default=False)),
                (
                    "block",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="reservations.block"
                    ),
                ),
                (
                    "booking",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="reservations.booking"
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="holds",
                        to="reservations.room",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_related_name": "room_holds",
            },
        ),
        migrations.CreateModel(
            name="RoomType",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("name_ja", models.CharField(blank=True, max_length=100, verbose_name="name in Japanese")),
                ("description", models.TextField(blank=True, max_length=2000, verbose_name="description")),
                (
                    "description_ja",
                    models.TextField(blank=True, max_length=2000, verbose_name="description in Japanese"),
                ),
                ("file_keys", models.JSONField(default=list, editable=False)),
                ("from_file", models.BooleanField(default=False, editable=False)),
                ("position", models.PositiveIntegerField(default=0, verbose_name="order")),
                ("retired", models.BooleanField(default=False, verbose_name="retired")),
                ("code", models.CharField(max_length=50, verbose_name="code")),
                ("price", models.DecimalField(decimal_places=3, max_digits=21, verbose_name="price")),
                (
                    "max_guests",
                    models.PositiveSmallIntegerField(
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(99),
                        ],
                        verbose_name="most guests",
                    ),
                ),
                (
                    "per",
                    models.CharField(
                        choices=[("room", "room"), ("person", "person")],
                        default="room",
                        max_length=6,
                        verbose_name="price is per",
                    ),
                ),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "room type",
                "verbose_name_plural": "room types",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_related_name": "room_types",
            },
        ),
        migrations.CreateModel(
            name="RoomPhoto",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("from_file", models.BooleanField(default=False, editable=False)),
                ("image", models.ImageField(upload_to="rooms", verbose_name="photo")),
                ("position", models.PositiveIntegerField(default=0, verbose_name="order")),
                (
                    "room_type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="photos",
                        to="reservations.roomtype",
                    ),
                ),
            ],
            options={
                "verbose_name": "photo",
                "verbose_name_plural": "photos",
                "ordering": ["position", "id"],
            },
        ),
        migrations.AddField(
            model_name="room",
            name="type",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="units",
                to="reservations.roomtype",
                verbose_name="room type",
            ),
        ),
        migrations.CreateModel(
            name="Rate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("from_file", models.BooleanField(default=False, editable=False)),
                ("first_night", models.DateField(verbose_name="first night")),
                ("last_night", models.DateField(verbose_name="last night")),
                (
                    "weekdays",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("mon", "Mon"),
                                ("tue", "Tue"),
                                ("wed", "Wed"),
                                ("thu", "Thu"),
                                ("fri", "Fri"),
                                ("sat", "Sat"),
                                ("sun", "Sun"),
                            ],
                            max_length=3,
                        ),
                        blank=True,
                        default=list,
                        size=None,
                        verbose_name="weekdays",
                    ),
                ),
                ("priority", models.IntegerField(default=0, verbose_name="priority")),
                (
                    "price",
                    models.DecimalField(
                        blank=True, decimal_places=3, max_digits=21, null=True, verbose_name="price"
                    ),
                ),
                (
                    "min_nights",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(365),
                        ],
                        verbose_name="minimum stay",
                    ),
                ),
                (
                    "closed_to_arrival",
                    models.BooleanField(blank=True, null=True, verbose_name="closed to arrival"),
                ),
                ("stop_sell", models.BooleanField(blank=True, null=True, verbose_name="stop-sell")),
                ("on_calendar", models.BooleanField(default=False, editable=False)),
                ("position", models.PositiveIntegerField(default=0, editable=False)),
                (
                    "room_type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rates",
                        to="reservations.roomtype",
                        verbose_name="room type",
                    ),
                ),
            ],
            options={
                "verbose_name": "rate",
                "verbose_name_plural": "rates",
                "ordering": ["-on_calendar", "-priority", "from_file", "-position", "-id"],
            },
        ),
        migrations.CreateModel(
            name="BookedRoom",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slot", models.PositiveIntegerField()),
                ("check_in", models.DateField(verbose_name="check-in")),
                ("check_out", models.DateField(verbose_name="check-out")),
                ("adults", models.PositiveSmallIntegerField(verbose_name="adults")),
                (
                    "child_ages",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.PositiveSmallIntegerField(),
                        default=list,
                        size=None,
                        verbose_name="children's ages",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("expected", "Expected"),
                            ("in_house", "In house"),
                            ("departed", "Departed"),
                        ],
                        default="expected",
                        max_length=8,
                    ),
                ),
                (
                    "booking",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="reservations.booking"
                    ),
                ),
                (
                    "type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="booked",
                        to="reservations.roomtype",
                        verbose_name="room type",
                    ),
                ),
            ],
            options={
                "ordering": ["slot"],
                "abstract": False,
                "default_related_name": "rooms",
            },
        ),
        migrations.CreateModel(
            name="SetupChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[("admin", "Admin form"), ("calendar", "Calendar"), ("file", "Hotel file")],
                        max_length=8,
                        verbose_name="source",
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("added", "Added"),
                            ("changed", "Changed"),
                            ("removed", "Removed"),
                            ("retired", "Retired"),
                            ("reordered", "Reordered"),
                        ],
                        max_length=9,
                        verbose_name="action",
                    ),
                ),
                ("subject", models.CharField(max_length=30)),
                ("name", models.TextField(verbose_name="name")),
                ("values", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="when")),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="setup_changes",
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "change to rates and stock",
                "verbose_name_plural": "changes to rates and stock",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="SharingSupplement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("from_file", models.BooleanField(default=False, editable=False)),
                (
                    "guests",
                    models.PositiveSmallIntegerField(
                        validators=[django.core.validators.MinValueValidator(1)],
                        verbose_name="paying guests in the room",
                    ),
                ),
                (
                    "amount",
                    models.DecimalField(
                        decimal_places=3,
                        help_text="Negative for a discount.",
                        max_digits=21,
                        verbose_name="added to the price",
                    ),
                ),
                (
                    "room_type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sharing",
                        to="reservations.roomtype",
                    ),
                ),
            ],
            options={
                "verbose_name": "price by number sharing",
                "verbose_name_plural": "prices by number sharing",
                "ordering": ["guests"],
            },
        ),
        migrations.CreateModel(
            name="Space",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("from_file", models.BooleanField(default=False, editable=False)),
                ("position", models.PositiveIntegerField(default=0, verbose_name="order")),
                ("retired", models.BooleanField(default=False, verbose_name="retired")),
                ("name", models.CharField(max_length=50, verbose_name="name")),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "parking space",
                "verbose_name_plural": "parking spaces",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_related_name": "spaces",
            },
        ),
        migrations.CreateModel(
            name="SpaceHold",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("night", models.DateField()),
                ("slot", models.PositiveIntegerField(default=0)),
                ("pinned", models.BooleanField(default=False)),
                (
                    "block",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="reservations.block"
                    ),
                ),
                (
                    "booking",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, to="reservations.booking"
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="holds",
                        to="reservations.space",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "default_related_name": "space_holds",
            },
        ),
        migrations.CreateModel(
            name="SpaceType",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("name_ja", models.CharField(blank=True, max_length=100, verbose_name="name in Japanese")),
                ("description", models.TextField(blank=True, max_length=2000, verbose_name="description")),
                (
                    "description_ja",
                    models.TextField(blank=True, max_length=2000, verbose_name="description in Japanese"),
                ),
                ("file_keys", models.JSONField(default=list, editable=False)),
                ("from_file", models.BooleanField(default=False, editable=False)),
                ("position", models.PositiveIntegerField(default=0, verbose_name="order")),
                ("retired", models.BooleanField(default=False, verbose_name="retired")),
                ("code", models.CharField(max_length=50, verbose_name="code")),
                ("price", models.DecimalField(decimal_places=3, max_digits=21, verbose_name="price")),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "parking type",
                "verbose_name_plural": "parking types",
                "ordering": ["position", "id"],
                "abstract": False,
                "default_related_name": "space_types",
            },
        ),
        migrations.AddField(
            model_name="space",
            name="type",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="units",
                to="reservations.spacetype",
                verbose_name="parking type",
            ),
        ),
        migrations.CreateModel(
            name="BookedCar",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slot", models.PositiveIntegerField()),
                ("check_in", models.DateField(verbose_name="check-in")),
                ("check_out", models.DateField(verbose_name="check-out")),
                ("plate", models.CharField(blank=True, max_length=30, verbose_name="number plate")),
                (
                    "booking",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, to="reservations.booking"
                    ),
                ),
                (
                    "type",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="booked",
                        to="reservations.spacetype",
                        verbose_name="parking type",
                    ),
                ),
            ],
            options={
                "ordering": ["slot"],
                "abstract": False,
                "default_related_name": "cars",
            },
        ),
        migrations.CreateModel(
            name="Tax",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("name_ja", models.CharField(blank=True, max_length=100, verbose_name="name in Japanese")),
                ("from_file", models.BooleanField(default=False, editable=False)),
                (
                    "percent",
                    models.DecimalField(
                        blank=True,
                        decimal_places=3,
                        max_digits=6,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(Decimal("0")),
                            django.core.validators.MaxValueValidator(Decimal("100")),
                        ],
                        verbose_name="percent",
                    ),
                ),
                (
                    "per_adult_night",
                    models.DecimalField(
                        blank=True,
                        decimal_places=3,
                        max_digits=21,
                        null=True,
                        verbose_name="amount per adult and night",
                    ),
                ),
                ("included", models.BooleanField(default=False, verbose_name="included in prices")),
                ("first_night", models.DateField(blank=True, null=True, verbose_name="first night")),
                ("last_night", models.DateField(blank=True, null=True, verbose_name="last night")),
                (
                    "hotel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="taxes",
                        to="reservations.hotel",
                        verbose_name="hotel",
                    ),
                ),
            ],
            options={
                "verbose_name": "tax",
                "verbose_name_plural": "taxes",
                "ordering": ["id"],
            },
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(fields=["hotel", "check_in"], name="booking_arrivals"),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(fields=["hotel", "check_out"], name="booking_departures"),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(fields=["hotel", "updated_at"], name="booking_changes"),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(
                django.db.models.functions.text.Lower("email"), models.F("check_out"), name="booking_email"
            ),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(
                django.db.models.functions.text.Lower("old_reference"), name="booking_old_reference"
            ),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(fields=["folded_name", "check_out"], name="booking_name"),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=models.Index(fields=["hotel", "status", "check_in"], name="booking_status"),
        ),
        migrations.AddIndex(
            model_name="booking",
            index=django.contrib.postgres.indexes.GinIndex(
                fields=["search_hashes"], gin_pending_list_limit=128, name="booking_search"
            ),
        ),
        migrations.AddConstraint(
            model_name="booking",
            constraint=models.CheckConstraint(
                condition=models.Q(("check_in__lt", models.F("check_out"))), name="booking_has_a_night"
            ),
        ),
        migrations.AddConstraint(
            model_name="accountentry",
            constraint=models.UniqueConstraint(fields=("booking", "key"), name="one_entry_a_key"),
        ),
        migrations.AddConstraint(
            model_name="accountentry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("amount__gt", 0), ("reverses__isnull", True)),
                    models.Q(("amount__lt", 0), ("reverses__isnull", False)),
                    _connector="OR",
                ),
                name="only_a_reversal_is_negative",
            ),
        ),
        migrations.AddConstraint(
            model_name="cancellationtier",
            constraint=models.UniqueConstraint(fields=("hotel", "days_before"), name="one_fee_a_day"),
        ),
        migrations.AddConstraint(
            model_name="childband",
            constraint=models.UniqueConstraint(fields=("hotel", "max_age"), name="one_band_an_age"),
        ),
        migrations.AddConstraint(
            model_name="importedbooking",
            constraint=models.UniqueConstraint(fields=("hotel", "key"), name="one_booking_an_import_key"),
        ),
        migrations.AddConstraint(
            model_name="importmapping",
            constraint=models.UniqueConstraint(
                fields=("hotel", "kind", "spelling"), name="one_meaning_a_word"
            ),
        ),
        migrations.AddConstraint(
            model_name="menu",
            constraint=models.UniqueConstraint(fields=("hotel", "code"), name="menu_code_once"),
        ),
        migrations.AddConstraint(
            model_name="menu",
            constraint=models.CheckConstraint(
                condition=models.Q(("price__gte", 0)), name="menu_price_not_negative"
            ),
        ),
        migrations.AddConstraint(
            model_name="dinnerstock",
            constraint=models.UniqueConstraint(fields=("menu", "night"), name="dinner_stock_once_an_evening"),
        ),
        migrations.AddConstraint(
            model_name="dinnerhold",
            constraint=models.UniqueConstraint(
                fields=("menu", "night", "booking"), name="one_dinner_hold_an_evening"
            ),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                condition=models.Q(("dismissed", False), ("reason", "system_error")),
                fields=["hotel"],
                name="operation_errors",
            ),
        ),
        migrations.AddIndex(
            model_name="operation",
            index=models.Index(
                models.F("hotel"),
                models.F("stay__check_in"),
                condition=models.Q(("state", "failed")),
                name="operation_refusals",
            ),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.UniqueConstraint(
                fields=("hotel", "channel", "key"), name="one_operation_a_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "running")), fields=("booking",), name="one_running_operation"
            ),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(
                condition=models.Q(("state__in", ["queued", "waiting"])),
                fields=["state", "due_at"],
                name="mail_undelivered",
            ),
        ),
        migrations.AddIndex(
            model_name="mail",
            index=models.Index(
                condition=models.Q(("topic", "links")), fields=["recipient"], name="mail_links"
            ),
        ),
        migrations.AddConstraint(
            model_name="ledgerentry",
            constraint=models.UniqueConstraint(
                fields=("operation", "step", "action"), name="one_ledger_row_a_step"
            ),
        ),
        migrations.AddConstraint(
            model_name="deadletter",
            constraint=models.UniqueConstraint(fields=("operation", "step"), name="one_dead_letter_a_step"),
        ),
        migrations.AddConstraint(
            model_name="outcometally",
            constraint=models.UniqueConstraint(
                fields=("hotel", "kind", "outcome", "within"), name="one_tally_a_bucket"
            ),
        ),
        migrations.AddIndex(
            model_name="priceline",
            index=models.Index(fields=["night"], name="line_by_night"),
        ),
        migrations.AddConstraint(
            model_name="receipt",
            constraint=models.UniqueConstraint(fields=("hotel", "number"), name="receipt_number_once"),
        ),
        migrations.AddIndex(
            model_name="roomhold",
            index=models.Index(fields=["night", "unit"], name="roomhold_by_night"),
        ),
        migrations.AddConstraint(
            model_name="roomhold",
            constraint=models.UniqueConstraint(fields=("unit", "night"), name="roomhold_one_holder_a_night"),
        ),
        migrations.AddConstraint(
            model_name="roomhold",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("block__isnull", True), ("booking__isnull", False)),
                    models.Q(("block__isnull", False), ("booking__isnull", True)),
                    _connector="OR",
                ),
                name="roomhold_has_one_owner",
            ),
        ),
        migrations.AddConstraint(
            model_name="roomtype",
            constraint=models.UniqueConstraint(fields=("hotel", "code"), name="roomtype_code_once"),
        ),
        migrations.AddConstraint(
            model_name="roomtype",
            constraint=models.CheckConstraint(
                condition=models.Q(("price__gte", 0)), name="roomtype_price_not_negative"
            ),
        ),
        migrations.AddConstraint(
            model_name="room",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired", False)), fields=("hotel", "name"), name="room_name_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="rate",
            constraint=models.UniqueConstraint(
                condition=models.Q(("on_calendar", True)),
                fields=("room_type", "first_night"),
                name="calendar_night_once",
            ),
        ),
        migrations.AddConstraint(
            model_name="rate",
            constraint=models.CheckConstraint(
                condition=models.Q(("first_night__lte", models.F("last_night"))), name="rate_nights_in_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="rate",
            constraint=models.CheckConstraint(
                condition=models.Q(("price__gte", 0)), name="rate_price_not_negative"
            ),
        ),
        migrations.AddIndex(
            model_name="bookedroom",
            index=models.Index(fields=["check_out", "check_in"], name="room_departures"),
        ),
        migrations.AddIndex(
            model_name="bookedroom",
            index=models.Index(fields=["check_in"], name="room_arrivals"),
        ),
        migrations.AddIndex(
            model_name="bookedroom",
            index=models.Index(
                condition=models.Q(("state", "in_house")), fields=["type"], name="room_in_house"
            ),
        ),
        migrations.AddConstraint(
            model_name="bookedroom",
            constraint=models.UniqueConstraint(fields=("booking", "slot"), name="bookedroom_slot_once"),
        ),
        migrations.AddConstraint(
            model_name="bookedroom",
            constraint=models.CheckConstraint(
                condition=models.Q(("check_in__lt", models.F("check_out"))), name="bookedroom_has_a_night"
            ),
        ),
        migrations.AddConstraint(
            model_name="sharingsupplement",
            constraint=models.UniqueConstraint(
                fields=("room_type", "guests"), name="one_supplement_a_party_size"
            ),
        ),
        migrations.AddIndex(
            model_name="spacehold",
            index=models.Index(fields=["night", "unit"], name="spacehold_by_night"),
        ),
        migrations.AddConstraint(
            model_name="spacehold",
            constraint=models.UniqueConstraint(fields=("unit", "night"), name="spacehold_one_holder_a_night"),
        ),
        migrations.AddConstraint(
            model_name="spacehold",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("block__isnull", True), ("booking__isnull", False)),
                    models.Q(("block__isnull", False), ("booking__isnull", True)),
                    _connector="OR",
                ),
                name="spacehold_has_one_owner",
            ),
        ),
        migrations.AddConstraint(
            model_name="spacetype",
            constraint=models.UniqueConstraint(fields=("hotel", "code"), name="spacetype_code_once"),
        ),
        migrations.AddConstraint(
            model_name="spacetype",
            constraint=models.CheckConstraint(
                condition=models.Q(("price__gte", 0)), name="spacetype_price_not_negative"
            ),
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(
                condition=models.Q(("retired", False)), fields=("hotel", "name"), name="space_name_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="bookedcar",
            constraint=models.UniqueConstraint(fields=("booking", "slot"), name="bookedcar_slot_once"),
        ),
        migrations.AddConstraint(
            model_name="bookedcar",
            constraint=models.CheckConstraint(
                condition=models.Q(("check_in__lt", models.F("check_out"))), name="bookedcar_has_a_night"
            ),
        ),
        migrations.AddConstraint(
            model_name="tax",
            constraint=models.CheckConstraint(
                condition=models.Q(("first_night__lte", models.F("last_night"))), name="tax_nights_in_order"
            ),
        ),
        migrations.AddConstraint(
            model_name="tax",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("per_adult_night__isnull", True), ("percent__isnull", False)),
                    models.Q(("per_adult_night__isnull", False), ("percent__isnull", True)),
                    _connector="OR",
                ),
                name="tax_has_one_basis",
            ),
        ),
    ]
