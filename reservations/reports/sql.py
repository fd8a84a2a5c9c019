"""The reports' SQL. Every query returns rows of (day, measure, part, value)."""

# Sums price lines that are grouped by night.
_SUMS = """
    coalesce(sum(line.amount) FILTER (WHERE line.kind <> 'tax'), 0) AS charged,
    coalesce(sum(line.amount) FILTER (WHERE line.kind = 'dinner'), 0) AS dinner,
    coalesce(sum(line.amount) FILTER (WHERE line.kind = 'parking'), 0) AS parking,
    coalesce(sum(line.tax) FILTER (WHERE line.included), 0) AS included,
    coalesce(sum(line.tax) FILTER (WHERE line.included AND line.percent IS NOT NULL), 0) AS shared,
    sum(line.included_tax) FILTER (WHERE line.kind = 'dinner') AS dinner_tax,
    sum(line.included_tax) FILTER (WHERE line.kind = 'parking') AS parking_tax,
    count(line.included_tax) > 0 AS is_split
"""
# Sums those nights, less the taxes inside them. A tax per guest falls on rooms. A request from before
# taxes had categories does not say what is inside each line, so there a percentage falls on every part.
_NET = """
    coalesce(sum(charged - included), 0) AS net,
    coalesce(sum(dinner - CASE WHEN is_split THEN coalesce(dinner_tax, 0)
        ELSE dinner * shared / nullif(charged, 0) END), 0) AS dinner,
    coalesce(sum(parking - CASE WHEN is_split THEN coalesce(parking_tax, 0)
        ELSE parking * shared / nullif(charged, 0) END), 0) AS parking
"""
_LINES_SOLD = """
    reservations_priceline line JOIN reservations_booking booking ON booking.id = line.booking_id
    WHERE line.night BETWEEN %(first)s AND %(last)s
      AND booking.hotel_id = %(hotel)s AND booking.status = ANY(%(holding)s)
"""

ROOMS = """
WITH room AS MATERIALIZED (
    SELECT id,
        CASE WHEN added_on IS NULL THEN '-infinity' ELSE least(added_on, used.first) END AS since,
        CASE WHEN retired THEN greatest(retired_on, used.last + 1) ELSE 'infinity' END AS until
    FROM reservations_room, LATERAL (
        SELECT min(night) AS first, max(night) AS last FROM reservations_roomhold
        WHERE unit_id = reservations_room.id AND booking_id IS NOT NULL
    ) used
    WHERE hotel_id = %(hotel)s
)
SELECT day, 'in_service', '', count(*)
FROM (SELECT %(first)s::date + generate_series(0, %(last)s::date - %(first)s::date) AS day) days
JOIN room ON day >= since AND day < until
GROUP BY day
UNION ALL
SELECT night, 'out_of_order', '', count(*)
FROM reservations_roomhold JOIN room ON room.id = unit_id AND night >= since AND night < until
WHERE block_id IS NOT NULL AND night BETWEEN %(first)s AND %(last)s
GROUP BY night
UNION ALL
SELECT night, 'sold', '', count(*)
FROM reservations_bookedroom sold JOIN reservations_booking booking ON booking.id = sold.booking_id,
    LATERAL (SELECT sold.check_in + generate_series(0, sold.check_out - sold.check_in - 1) AS night) nights
WHERE booking.hotel_id = %(hotel)s AND booking.status = ANY(%(holding)s)
  AND booking.check_in BETWEEN %(first)s::date - %(longest)s AND %(last)s AND booking.check_out > %(first)s
  AND night BETWEEN %(first)s AND %(last)s
GROUP BY night
"""

SALES = f"""
SELECT night, measure.name, '', measure.value
FROM (
    SELECT night, {_NET}
    FROM (
        SELECT line.night, {_SUMS}
        FROM {_LINES_SOLD}
        GROUP BY line.night, line.booking_id
    ) stays
    GROUP BY night
) nights, LATERAL (
    VALUES ('net', net), ('dinner', dinner), ('parking', parking)
) measure (name, value)
"""

TAXES = f"""
SELECT line.night, 'tax', line.code, sum(line.tax)
FROM {_LINES_SOLD} AND line.kind = 'tax'
GROUP BY line.night, line.code
"""

FOLIO = """
WITH entry AS (
    SELECT (entry.created_at AT TIME ZONE %(zone)s)::date AS day, kind, method, amount, taxes
    FROM reservations_folioentry entry JOIN reservations_booking booking ON booking.id = booking_id
    WHERE hotel_id = %(hotel)s
      AND entry.created_at >= (%(first)s::date - 1)::timestamp AT TIME ZONE 'UTC'
      AND entry.created_at < (%(last)s::date + 2)::timestamp AT TIME ZONE 'UTC'
), inside AS (
    SELECT day, line.code, coalesce(line.tax, 0) AS tax
    FROM entry, jsonb_to_recordset(taxes) line (code text, tax numeric)
    WHERE kind = 'charge'
)
SELECT day, name, part, sum(value) FROM (
    SELECT day, 'paid', method, CASE kind WHEN 'refund' THEN -amount ELSE amount END
    FROM entry WHERE kind <> 'charge'
    UNION ALL SELECT day, 'refunded', '', amount FROM entry WHERE kind = 'refund'
    UNION ALL SELECT day, 'extras', '', amount FROM entry WHERE kind = 'charge'
    UNION ALL SELECT day, 'extras', '', -tax FROM inside
    UNION ALL SELECT day, 'tax', code, tax FROM inside
) money (day, name, part, value)
WHERE day BETWEEN %(first)s AND %(last)s
GROUP BY day, name, part
"""

CANCELLATIONS = """
SELECT check_in, measure.name, '', sum(measure.value)
FROM reservations_booking,
    LATERAL (VALUES (status, 1), (status || '_fees', cancellation_fee)) measure (name, value)
WHERE hotel_id = %(hotel)s AND status IN ('cancelled', 'no_show') AND check_in BETWEEN %(first)s AND %(last)s
GROUP BY check_in, measure.name
UNION ALL
SELECT check_in, 'cancelled_fees', '', sum(cancellation_fee) FROM reservations_booking
WHERE hotel_id = %(hotel)s AND status = ANY(%(holding)s) AND check_in BETWEEN %(first)s AND %(last)s
  AND cancellation_fee > 0
GROUP BY check_in
"""

TURNED_AWAY = f"""
WITH refusal AS (
    SELECT request.id, request.booking_id, request.reason, request.created_at, request.lines,
        (stay ->> 'check_in')::date AS check_in, (stay ->> 'check_out')::date AS check_out,
        lower(email) AS email, folded_name, request.kind = 'amend' AS is_change
    FROM reservations_operation request JOIN reservations_booking booking ON booking.id = booking_id
    WHERE request.hotel_id = %(hotel)s AND state = 'failed' AND reason = ANY(%(sold_out)s)
      AND request.channel <> 'import'
      AND stay -> 'check_in' BETWEEN to_jsonb(%(first)s::date) AND to_jsonb(%(last)s::date)
)
SELECT refusal.check_in, measure.name, refusal.reason, sum(measure.value)
FROM refusal,
-- What the same guest went on to ask for.
LATERAL (
    SELECT array_agg(later.booking_id) FILTER (WHERE later.state = 'succeeded') AS booked,
        array_agg(later.reason::text) FILTER (WHERE later.reason = ANY(%(sold_out)s)) AS refused
    FROM (
        SELECT id, hotel_id FROM reservations_booking
        WHERE refusal.email <> '' AND lower(email) = refusal.email
        UNION
        SELECT id, hotel_id FROM reservations_booking
        WHERE folded_name = refusal.folded_name AND (email = '' OR refusal.email = '')
    ) theirs JOIN reservations_operation later ON later.booking_id = theirs.id
    WHERE theirs.hotel_id = %(hotel)s AND later.id > refusal.id AND later.kind <> 'cancel'
      AND later.channel <> 'import'
      AND (later.created_at < refusal.created_at + interval '1 hour'
        OR (later.stay ->> 'check_in')::date < refusal.check_out
          AND (later.stay ->> 'check_out')::date > refusal.check_in)
) next,
LATERAL (
    SELECT {_NET} FROM (
        SELECT {_SUMS} FROM jsonb_to_recordset(refusal.lines)
            line (kind text, night date, amount numeric, tax numeric, percent numeric, included boolean,
                included_tax numeric)
        GROUP BY night
    ) nights
) asked,
-- What they got: the later bookings, and the one that they asked to change.
LATERAL (
    SELECT {_NET} FROM (
        SELECT {_SUMS} FROM reservations_priceline line
        WHERE booking_id = ANY(next.booked || CASE WHEN refusal.is_change THEN refusal.booking_id END)
        GROUP BY booking_id, night
    ) nights
) got,
LATERAL (
    SELECT greatest(0, CASE
        WHEN next.booked IS NULL THEN asked.net - got.net
        WHEN reason = 'dinner_sold_out' THEN asked.dinner - got.dinner
        WHEN reason = 'parking_full' THEN asked.parking - got.parking
        ELSE (asked.net - asked.dinner - asked.parking) - (got.net - got.dinner - got.parking)
    END) AS lost
) outcome,
LATERAL (VALUES ('turned_away', 1), ('lost', lost)) measure (name, value)
WHERE CASE WHEN next.booked IS NULL THEN next.refused IS NULL
    ELSE round(lost, 3) > 0 AND NOT coalesce(refusal.reason = ANY(next.refused), false) END
GROUP BY refusal.check_in, measure.name, refusal.reason
"""

ALL = [ROOMS, SALES, TAXES, FOLIO, CANCELLATIONS, TURNED_AWAY]
