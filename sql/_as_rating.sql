-- Reads one outside row as a rating. An unusable one comes back as a row of NULLs, never as an error.
CREATE OR REPLACE FUNCTION itemcf._as_rating(user_text text, item_text text, rating_text text, at timestamptz)
RETURNS TABLE (user_id itemcf.user_key, item_id itemcf.item_key, rating float8, rated_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    -- coalesce with an untyped NULL gives a domain's base type.
    SELECT CASE WHEN usable THEN user_text::itemcf.user_key END, CASE WHEN usable THEN item_text::itemcf.item_key END,
           CASE WHEN usable THEN rating_text::float8 END, CASE WHEN usable THEN at END
    FROM (
        SELECT itemcf._fits(user_text, pg_typeof(coalesce(NULL::itemcf.user_key, NULL)))
           AND itemcf._fits(item_text, pg_typeof(coalesce(NULL::itemcf.item_key, NULL)))
           AND CASE WHEN rating_text ~ '^-?[0-9]{1,15}(\.[0-9]{1,200})?(e-[0-9]{1,2})?$'
                    THEN rating_text::float8 BETWEEN coalesce((SELECT low FROM itemcf.setup), -1e15)
                                                 AND coalesce((SELECT high FROM itemcf.setup), 1e15)
               END AS usable
        OFFSET 0
    ) checked
$$;
