-- Stores each event in `source` as many times as it is there, and deletes the claimed events that it lacks.
-- `stored` holds the places of the events to compare. Those that neither side names came by other routes, and stay.
CREATE OR REPLACE FUNCTION {schema}._mirror_events(source {schema}.followed_row[], claimed bigint[], stored tid[])
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    missing {schema}.followed_row[];
    spare tid[];
BEGIN
    WITH compared AS (
        SELECT count(event) AS wanted, count(place) AS held, array_agg(event) FILTER (WHERE is_source) AS events,
               array_agg(place) FILTER (WHERE place IS NOT NULL) AS places
        FROM (
            SELECT {schema}._event_key(s.user_id, s.item_id, s.kind, s.amount, s.happened_at, s.basket_id) AS key,
                   s AS event, true AS is_source, NULL::tid AS place
            FROM unnest(source) s
            UNION ALL
            SELECT {schema}._event_key(e.user_id, e.item_id, e.kind, e.amount, e.happened_at, e.basket_id), NULL, false, e.ctid
            FROM {schema}.events e WHERE e.ctid = ANY (stored)
            UNION ALL
            SELECT unnest(claimed), NULL, false, NULL
        ) sides
        GROUP BY key HAVING count(event) <> count(place) AND count(*) > count(place)
    )
    SELECT ARRAY(SELECT unnest(events[held + 1:]) FROM compared), ARRAY(SELECT unnest(places[wanted + 1:]) FROM compared)
    INTO missing, spare;
    IF cardinality(spare) > 0 THEN
        DELETE FROM {schema}.events WHERE ctid = ANY (spare);
    END IF;
    IF cardinality(missing) > 0 THEN
        INSERT INTO {schema}.events (user_id, item_id, kind, amount, happened_at, basket_id)
        SELECT user_id, item_id, kind, amount, happened_at, basket_id FROM unnest(missing) ORDER BY 1, 2;
    END IF;
END
$$;
