-- A followed table was emptied. If we hold few of its rows they go at once, and else at the next comparison.
CREATE OR REPLACE FUNCTION {schema}._mirror_truncate(has_ratings boolean, most_rows int)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    notes {schema}.follow_queue[] := ARRAY(SELECT q FROM {schema}.follow_queue q LIMIT most_rows);
    owners {schema}.followed_owners[] := ARRAY(SELECT o FROM {schema}.followed_owners o LIMIT most_rows / 10);
    held bigint := (SELECT sum(coalesce(cardinality(item_ids), cardinality(event_keys))) FROM unnest(owners));
BEGIN
    IF cardinality(owners) < most_rows / 10 AND cardinality(notes) + coalesce(held, 0) < most_rows THEN
        PERFORM {schema}._mirror_owners(
            ARRAY(SELECT user_id FROM unnest(owners) UNION SELECT user_id FROM unnest(notes)),
            ARRAY(SELECT basket_id FROM unnest(owners) UNION SELECT basket_id FROM unnest(notes)),
            NULL, notes, has_ratings);
        INSERT INTO {schema}.follow_queue (unusable, is_applied)
        SELECT -f.unusable - (SELECT coalesce(sum(unusable), 0) FROM unnest(notes)), true
        FROM {schema}.followed f WHERE f.what = 'ratings';
    END IF;
END
$$;
