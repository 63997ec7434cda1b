-- Reads one outside row as a rating. An unusable one comes back as a row of NULLs, never as an error.
CREATE OR REPLACE FUNCTION {schema}._as_rating(user_text text, item_text text, rating_text text, at timestamptz)
RETURNS TABLE (user_id {schema}.user_key, item_id {schema}.item_key, rating float8, rated_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    -- coalesce with an untyped NULL gives a domain's base type.
    SELECT CASE WHEN usable THEN user_text::{schema}.user_key END, CASE WHEN usable THEN item_text::{schema}.item_key END,
           CASE WHEN usable THEN rating_text::float8 END, CASE WHEN usable THEN at END
    FROM (
        SELECT {schema}._fits(user_text, pg_typeof(coalesce(NULL::{schema}.user_key, NULL)))
           AND {schema}._fits(item_text, pg_typeof(coalesce(NULL::{schema}.item_key, NULL)))
           AND CASE WHEN rating_text ~ '^-?[0-9]{{1,15}}(\.[0-9]{{1,200}})?(e-[0-9]{{1,2}})?$'
                    THEN rating_text::float8 BETWEEN coalesce((SELECT low FROM {schema}.setup), -1e15)
                                                 AND coalesce((SELECT high FROM {schema}.setup), 1e15)
               END AS usable
        OFFSET 0
    ) checked
$$;
