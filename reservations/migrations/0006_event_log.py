"""Makes one event log of the desk's events, the set-up changes, the operations, payments and receipts."""

import django.contrib.postgres.fields.ranges
import django.utils.timezone
from django.db import migrations, models

OPEN_THE_TABLES = "SET LOCAL yado.writer = 'services'; SET CONSTRAINTS ALL IMMEDIATE"

# Every night that a booking has ever asked for, which takes in whatever one of its changes touched.
BOOKING_NIGHTS = """
CREATE TEMPORARY TABLE booking_nights AS
SELECT b.id, b.hotel_id, daterange(
    least(b.check_in, min((o.stay ->> 'check_in')::date)),
    greatest(b.check_out, max((o.stay ->> 'check_out')::date))) AS nights
FROM reservations_booking b LEFT JOIN reservations_operation o ON o.booking_id = b.id
GROUP BY b.id;
ANALYZE booking_nights
"""

DESK_EVENTS = """
UPDATE reservations_event e SET hotel_id = b.hotel_id, nights = b.nights,
    kind = replace(e.kind, 'lookalike_dismissed', 'duplicate_dismissed')
FROM booking_nights b WHERE b.id = e.booking_id
"""

# The desk's events kept no dinners, so only a booking's last change can be given them: those it has now.
LAST_DESK_ORDER = """
UPDATE reservations_event e SET details = e.details || jsonb_build_object(
    'dinners', meals.dinners, 'allergies', CASE meals.dinners WHEN '[]' THEN '' ELSE b.allergies END)
FROM reservations_booking b, LATERAL (
    SELECT coalesce(jsonb_agg(jsonb_build_object(
        'code', m.code, 'date', d.night, 'portions', d.portions, 'sitting', d.sitting)), '[]') AS dinners
    FROM reservations_bookeddinner d JOIN reservations_menu m ON m.id = d.menu_id
    WHERE d.booking_id = b.id AND b.status IN ('confirmed', 'checked_in', 'checked_out')
) meals
WHERE b.id = e.booking_id
  AND e.id IN (SELECT max(id) FROM reservations_event
      WHERE kind IN ('check_out', 'no_show', 'undone', 'guest_corrected') GROUP BY booking_id)
  AND NOT EXISTS (SELECT FROM reservations_operation o
      WHERE o.booking_id = b.id AND o.phase = 'committed' AND o.created_at > e.created_at)
"""

OTHER_EVENTS = """
INSERT INTO reservations_event
    (hotel_id, booking_id, operation_id, kind, nights, details, user_id, created_at)
SELECT * FROM (
    SELECT o.hotel_id, o.booking_id, o.id, 'requested', b.nights, '{}'::jsonb, o.user_id, o.created_at AS at
    FROM reservations_operation o JOIN booking_nights b ON b.id = o.booking_id
    UNION ALL
    SELECT o.hotel_id, o.booking_id, o.id,
        CASE WHEN o.state = 'failed' THEN 'refused' WHEN o.kind = 'book' THEN 'confirmed'
            WHEN o.kind = 'amend' THEN 'amended' ELSE 'cancelled' END,
        b.nights,
        CASE WHEN o.state = 'failed' THEN '{}' ELSE jsonb_build_object(
            'dinners', coalesce(o.stay -> 'dinners', '[]'),
            'allergies', CASE WHEN o.stay ? 'dinners' THEN coalesce(o.guest ->> 'allergies', '') ELSE '' END
        ) END,
        NULL, coalesce(o.settled_at, now())
    FROM reservations_operation o JOIN booking_nights b ON b.id = o.booking_id
    -- A row that was imported as cancelled has no steps. An amendment may have switched and not yet ended.
    WHERE o.steps <> '{}' AND (o.state <> 'running' OR (o.kind = 'amend' AND o.phase = 'committed'))
    UNION ALL
    SELECT b.hotel_id, b.id, NULL, 'folio_entry', 'empty',
        jsonb_build_object('entry', f.id, 'kind', f.kind, 'amount', f.amount::text), f.user_id, f.created_at
    FROM reservations_folioentry f JOIN booking_nights b ON b.id = f.booking_id
    UNION ALL
    SELECT hotel_id, booking_id, NULL, 'receipt_issued', 'empty', jsonb_build_object('number', number),
        user_id, created_at
    FROM reservations_receipt
) old ORDER BY at
"""

SETUP_CHANGES = """
INSERT INTO reservations_event (hotel_id, kind, nights, details, user_id, created_at)
SELECT hotel_id, 'setup_changed', '(,)', jsonb_build_object(
        'source', source, 'action', action, 'subject', subject, 'name', name, 'values', "values"),
    user_id, created_at
FROM reservations_setupchange ORDER BY id
"""

# All of it has had its mail, except an amendment that has not ended. That event is left to be read.
MARK_AS_READ = """
UPDATE reservations_event e SET position = turn.number
FROM (SELECT id, row_number() OVER (ORDER BY created_at, id) AS number FROM reservations_event) turn
WHERE turn.id = e.id AND NOT (e.kind = 'amended' AND e.operation_id IN (
    SELECT id FROM reservations_operation WHERE state = 'running'));
INSERT INTO reservations_eventcursor (reader, position)
SELECT 'mail', max(position) FROM reservations_event HAVING max(position) IS NOT NULL;
DROP TABLE booking_nights
"""

GUARD = """
CREATE TRIGGER never_deleted BEFORE DELETE ON reservations_event
    FOR EACH ROW EXECUTE FUNCTION yado_never_changed();
CREATE TRIGGER never_changed BEFORE UPDATE ON reservations_event
    FOR EACH ROW WHEN (
        to_jsonb(NEW) - 'details' - 'position' <> to_jsonb(OLD) - 'details' - 'position'
        OR (OLD.position IS NOT NULL AND NEW.position IS DISTINCT FROM OLD.position))
    EXECUTE FUNCTION yado_never_changed();
"""


def hotel_field(*, null: bool) -> models.ForeignKey:
    return models.ForeignKey(
        "reservations.hotel", models.PROTECT, null=null, related_name="events", db_index=False
    )


class Migration(migrations.Migration):
    dependencies = [("reservations", "0005_names_and_widths")]
    operations = [
        migrations.RenameModel("BookingEvent", "Event"),
        migrations.AlterModelOptions("event", {"default_permissions": (), "ordering": ["id"]}),
        migrations.AlterField(
            "event",
            "booking",
            models.ForeignKey("reservations.booking", models.PROTECT, null=True, related_name="events"),
        ),
        migrations.AlterField("event", "kind", models.CharField(max_length=40)),
        migrations.AlterField(
            "event", "created_at", models.DateTimeField("when", default=django.utils.timezone.now)
        ),
        migrations.AddField("event", "hotel", hotel_field(null=True)),
        migrations.AddField(
            "event",
            "operation",
            models.ForeignKey(
                "reservations.operation", models.PROTECT, null=True, related_name="+", db_index=False
            ),
        ),
        migrations.AddField(
            "event", "nights", django.contrib.postgres.fields.ranges.DateRangeField(null=True)
        ),
        migrations.AddField("event", "position", models.BigIntegerField(null=True)),
        migrations.CreateModel(
            "EventCursor",
            [
                ("reader", models.CharField(max_length=100, primary_key=True, serialize=False)),
                ("position", models.BigIntegerField()),
            ],
            {"default_permissions": ()},
        ),
        migrations.RunSQL(
            [
                OPEN_THE_TABLES,
                BOOKING_NIGHTS,
                DESK_EVENTS,
                LAST_DESK_ORDER,
                OTHER_EVENTS,
                SETUP_CHANGES,
                MARK_AS_READ,
                GUARD,
            ]
        ),
        migrations.AlterField("event", "hotel", hotel_field(null=False)),
        migrations.AlterField("event", "nights", django.contrib.postgres.fields.ranges.DateRangeField()),
        migrations.AddIndex(
            "event", models.Index(fields=["hotel", "kind", "created_at"], name="event_by_kind")
        ),
        migrations.AddIndex(
            "event",
            models.Index(fields=["id"], condition=models.Q(position__isnull=True), name="event_unnumbered"),
        ),
        migrations.AddConstraint(
            "event",
            models.UniqueConstraint(
                fields=["position"], condition=models.Q(position__isnull=False), name="one_event_a_position"
            ),
        ),
        migrations.AddConstraint(
            "mail", models.UniqueConstraint(fields=["operation"], name="one_mail_an_operation")
        ),
        # The proxy takes over the old model's content type, and so its permissions.
        migrations.DeleteModel("SetupChange"),
        migrations.CreateModel(
            "SetupChange",
            [],
            {
                "verbose_name": "change to rates and stock",
                "verbose_name_plural": "changes to rates and stock",
                "ordering": ["-id"],
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("reservations.event",),
        ),
    ]
