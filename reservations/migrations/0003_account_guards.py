"""Payments and receipts stay as they were written, except that a guest's name or a note can be blanked."""

from django.db import migrations

ERASABLE = {"reservations_accountentry": "note", "reservations_receipt": "recipient"}

GUARD = """
CREATE TRIGGER services_only BEFORE INSERT OR UPDATE ON {table}
    FOR EACH ROW EXECUTE FUNCTION yado_services_only();
CREATE TRIGGER never_deleted BEFORE DELETE ON {table}
    FOR EACH ROW EXECUTE FUNCTION yado_never_changed();
CREATE TRIGGER never_changed BEFORE UPDATE ON {table}
    FOR EACH ROW WHEN (NEW.{column} <> '' OR to_jsonb(NEW) - '{column}' <> to_jsonb(OLD) - '{column}')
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
        migrations.RunSQL([GUARD.format(table=table, column=column)], DROP.format(table=table))
        for table, column in ERASABLE.items()
    ]
