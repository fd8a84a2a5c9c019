"""Rules that the database keeps by itself, whoever connects to it."""

from django.db import migrations

SERVICE_TABLES = [
    "booking",
    "bookedroom",
    "bookeddinner",
    "bookedcar",
    "priceline",
    "bookingevent",
    "block",
    "roomhold",
    "spacehold",
    "dinnerhold",
    "operation",
    "ledgerentry",
    "deadletter",
]

FUNCTIONS = """
CREATE FUNCTION yado_services_only() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('yado.writer', true) IS DISTINCT FROM 'services' THEN
        RAISE integrity_constraint_violation
            USING MESSAGE = TG_TABLE_NAME || ' is written only by the booking services';
    END IF;
    RETURN CASE TG_OP WHEN 'DELETE' THEN OLD ELSE NEW END;
END $$;

CREATE FUNCTION yado_never_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' keeps its rows as written';
END $$;

-- By the database's clock and inside the transaction, which "changed since" relies on.
CREATE FUNCTION yado_stamp_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.updated_at := clock_timestamp();
    RETURN NEW;
END $$;

-- Checks one evening, or all of a menu's when the evening is null.
CREATE FUNCTION yado_check_dinners(the_menu bigint, the_night date) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    usual integer;
    oversold date;
BEGIN
    -- The row lock makes rival writers take turns, and the next statement sees what they committed.
    SELECT portions INTO usual FROM reservations_menu WHERE id = the_menu FOR NO KEY UPDATE;
    SELECT hold.night INTO oversold
    FROM reservations_dinnerhold hold
    WHERE hold.menu_id = the_menu
      AND hold.night BETWEEN coalesce(the_night, '-infinity') AND coalesce(the_night, 'infinity')
    GROUP BY hold.night
    HAVING sum(hold.portions) > coalesce(
        (SELECT portions FROM reservations_dinnerstock WHERE menu_id = the_menu AND night = hold.night),
        usual)
    LIMIT 1;
    IF FOUND THEN
        RAISE check_violation USING MESSAGE = 'more dinners are sold than there are on ' || oversold;
    END IF;
END $$;

CREATE FUNCTION yado_dinners_within_stock() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'reservations_menu' THEN
        PERFORM yado_check_dinners(NEW.id, NULL);
        RETURN NULL;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        PERFORM yado_check_dinners(NEW.menu_id, NEW.night);
    END IF;
    IF TG_OP <> 'INSERT' AND TG_TABLE_NAME = 'reservations_dinnerstock' THEN
        PERFORM yado_check_dinners(OLD.menu_id, OLD.night);
    END IF;
    RETURN NULL;
END $$;
"""

TRIGGERS = """
CREATE TRIGGER stamp_change BEFORE INSERT OR UPDATE ON reservations_booking
    FOR EACH ROW EXECUTE FUNCTION yado_stamp_change();
CREATE TRIGGER never_changed BEFORE UPDATE OR DELETE ON reservations_ledgerentry
    FOR EACH ROW EXECUTE FUNCTION yado_never_changed();
CREATE TRIGGER within_stock AFTER INSERT OR UPDATE ON reservations_dinnerhold
    FOR EACH ROW EXECUTE FUNCTION yado_dinners_within_stock();
CREATE TRIGGER within_stock AFTER INSERT OR UPDATE OR DELETE ON reservations_dinnerstock
    FOR EACH ROW EXECUTE FUNCTION yado_dinners_within_stock();
CREATE TRIGGER within_stock AFTER UPDATE OF portions ON reservations_menu
    FOR EACH ROW WHEN (NEW.portions < OLD.portions) EXECUTE FUNCTION yado_dinners_within_stock();
""" + "".join(
    f"CREATE TRIGGER services_only BEFORE INSERT OR UPDATE OR DELETE ON reservations_{table}"
    " FOR EACH ROW EXECUTE FUNCTION yado_services_only();\n"
    for table in SERVICE_TABLES
)

DROP = """
DROP FUNCTION yado_stamp_change CASCADE;
DROP FUNCTION yado_services_only, yado_never_changed, yado_dinners_within_stock, yado_check_dinners CASCADE
"""


class Migration(migrations.Migration):
    dependencies = [("reservations", "0001_initial")]
    operations = [migrations.RunSQL([FUNCTIONS, TRIGGERS], DROP)]
