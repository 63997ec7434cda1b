-- Reads a row of the followed table. Going through JSON lets one definition serve any table.
CREATE OR REPLACE FUNCTION itemcf._followed_rating(
    source jsonb, user_column text, item_column text, rating_column text, time_column text
)
RETURNS TABLE (user_id itemcf.user_key, item_id itemcf.item_key, rating float8, rated_at timestamptz)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT parsed.*
    FROM (SELECT source ->> user_column AS user_text, source ->> item_column AS item_text,
                 CASE rating_column WHEN '' THEN '1' ELSE source ->> rating_column END AS rating_text,
                 source -> time_column AS at
          OFFSET 0) given,
         itemcf._as_rating(user_text, item_text, rating_text, CASE
             WHEN jsonb_typeof(at) <> 'number' THEN (at #>> '{}')::timestamptz
             WHEN at::numeric BETWEEN -1e10 AND 1e11 THEN to_timestamp(at::float8)
             WHEN at::numeric BETWEEN 1e11 AND 1e14 THEN to_timestamp(at::float8 / 1e3)
         END) parsed
$$;
