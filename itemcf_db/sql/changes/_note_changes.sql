-- Appends to the log. More than the limit, for which the arrays may be left out, become one row that calls for a build.
-- An edit of an item's title or tags changes no ratings.
CREATE OR REPLACE FUNCTION {schema}._note_changes(
    changed bigint, users {schema}.user_key[], items {schema}.item_key[], old_ratings float8[], old_times timestamptz[],
    are_edits boolean DEFAULT false
)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    fold_every CONSTANT int := 10000;
    first_id bigint;
    last_id bigint;
BEGIN
    IF changed > {schema}._log_limit() THEN
        INSERT INTO {schema}.changes (ratings) VALUES (CASE WHEN are_edits THEN 0 ELSE changed END);
    ELSIF changed > 0 THEN
        WITH logged AS (
            INSERT INTO {schema}.changes (user_id, item_id, old_rating, old_rated_at, ratings)
            SELECT unnest(users), unnest(items), unnest(old_ratings), unnest(old_times), (NOT are_edits)::int
            RETURNING change_id
        )
        SELECT min(change_id), max(change_id) INTO first_id, last_id FROM logged;
        -- Reading the log is slow while an old snapshot keeps its dead rows, so only one writer in many looks.
        IF last_id / fold_every > (first_id - 1) / fold_every THEN
            PERFORM {schema}._fold_changes({schema}._log_limit());
        END IF;
    END IF;
END
$$;
