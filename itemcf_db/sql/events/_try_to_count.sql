-- Learns the kinds and counts the pairs, unless that would keep the caller waiting or make them fail.
-- `most_ratings` is as for _begin_events.
CREATE OR REPLACE FUNCTION {schema}._try_to_count(
    users {schema}.user_key[], items {schema}.item_key[], kinds text[], most_ratings bigint
)
RETURNS boolean
LANGUAGE plpgsql
SET lock_timeout = '50ms'
AS $$
BEGIN
    -- Reading events would make SERIALIZABLE writers of unrelated rows conflict.
    IF current_setting('transaction_isolation') = 'serializable'
       OR NOT pg_try_advisory_xact_lock_shared({schema}._kinds_lock()) THEN
        RETURN false;
    END IF;
    PERFORM {schema}._learn_kinds(kinds);
    IF NOT {schema}._begin_events(most_ratings) THEN
        RETURN false;
    ELSIF NOT {schema}._has_stars() THEN
        PERFORM {schema}._count_pairs(users, items);
    END IF;
    -- An older snapshot may hold events that have since been deleted, so such a count is only for now.
    RETURN current_setting('transaction_isolation') <> 'repeatable read';
EXCEPTION WHEN OTHERS THEN
    RETURN false;
END
$$;
