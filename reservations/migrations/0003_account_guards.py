"""Payments and receipts stay as they were written, except that a guest's name or a note can be blanked."""

from django.db import migrations

# A row as erasure leaves it. On a receipt, a charge with a date is an extra one, named by its note.
ERASED = """
CREATE FUNCTION yado_erased(kept jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN kept ? 'note' THEN kept || '{"note": ""}'
    ELSE jsonb_set(kept || '{"recipient": ""}', '{statement,charges}', (
        SELECT coalesce(
            jsonb_agg(CASE WHEN charge ? 'date' THEN charge || '{"name": ""}' ELSE charge END ORDER BY place),
            '[]')
        FROM jsonb_array_elements(kept #> '{statement,charges}') WITH ORDINALITY AS charges (charge, place)
    )) END
$$
"""

GUARD = """
CREATE TRIGGER services_only BEFORE INSERT OR UPDATE ON {table}
    FOR EACH ROW EXECUTE FUNCTION yado_services_only();
CREATE TRIGGER never_deleted BEFORE DELETE ON {table}
    FOR EACH ROW EXECUTE FUNCTION yado_never_changed();
CREATE TRIGGER never_changed BEFORE UPDATE ON {table}
    FOR EACH ROW WHEN (to_jsonb(NEW) IS DISTINCT FROM yado_erased(to_jsonb(OLD)))
    EXECUTE FUNCTION yado_never_changed();
"""
DROP = """
DROP TRIGGER services_only ON {table};
DROP TRIGGER never_deleted ON {table};
DROP TRIGGER never_changed ON {table};
"""


class Migration(migrations.Migration):
    dependencies = [("reservations", "0002_guards")]
    operations = [
        migrations.RunSQL([ERASED], "DROP FUNCTION yado_erased"),
        *(
            migrations.RunSQL([GUARD.format(table=table)], DROP.format(table=table))
            for table in ("reservations_accountentry", "reservations_receipt")
        ),
    ]
