-- Settles what events mean in this schema. Ratings that are counts become events, unless an event says the same.
-- With more than `most_ratings` of them it does nothing, and returns false.
CREATE OR REPLACE FUNCTION {schema}._begin_events(most_ratings bigint)
RETURNS boolean
LANGUAGE plpgsql
SET enable_seqscan = on
SET enable_hashjoin = on
AS $$
DECLARE
    has_stars boolean;
BEGIN
    IF (SELECT s.counts_events IS NOT NULL FROM {schema}.setup s WHERE s.only_row) THEN
        RETURN true;
    END IF;
    has_stars := {schema}._has_stars();
    IF NOT has_stars AND most_ratings IS NOT NULL AND EXISTS (SELECT FROM {schema}.ratings OFFSET most_ratings) THEN
        RETURN false;
    END IF;
    UPDATE {schema}.setup SET counts_events = NOT has_stars WHERE counts_events IS NULL;
    IF FOUND AND NOT has_stars THEN
        PERFORM set_config({schema}._counting_flag(), 'on', true);
        INSERT INTO {schema}.events (user_id, item_id, amount, happened_at)
        SELECT * FROM {schema}.ratings r
        WHERE NOT EXISTS (SELECT FROM {schema}.events e JOIN {schema}._kinds() k USING (kind)
                          WHERE e.user_id = r.user_id AND e.item_id = r.item_id AND k.uses_up
                            AND e.happened_at IS NOT DISTINCT FROM r.rated_at);
        PERFORM set_config({schema}._counting_flag(), '', true);
    END IF;
    RETURN true;
END
$$;
