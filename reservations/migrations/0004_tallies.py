"""Counts each operation as it settles, so that the metrics never have to read the history."""

from django.db import migrations

TALLY = """
CREATE FUNCTION yado_tally_outcome() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    took float8 := greatest(0, extract(epoch FROM NEW.settled_at - NEW.created_at));
BEGIN
    INSERT INTO reservations_outcometally AS tally (hotel_id, kind, outcome, within, count, seconds)
    SELECT NEW.hotel_id, NEW.kind, coalesce(nullif(NEW.reason, ''), NEW.state), min(bound), 1, took
    FROM unnest('{0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, infinity}'::float8[]) AS bound
    WHERE took <= bound
    ON CONFLICT (hotel_id, kind, outcome, within)
    DO UPDATE SET count = tally.count + 1, seconds = tally.seconds + took;
    RETURN NULL;
END $$;

CREATE TRIGGER tally_outcome AFTER UPDATE OF state ON reservations_operation
    FOR EACH ROW WHEN (OLD.state = 'running' AND NEW.state <> 'running')
    EXECUTE FUNCTION yado_tally_outcome();
"""


class Migration(migrations.Migration):
    dependencies = [("reservations", "0003_account_guards")]
    operations = [migrations.RunSQL([TALLY], "DROP FUNCTION yado_tally_outcome CASCADE")]
