-- The name of a setting that is 'on' while we write `ratings` from `events` or the other way, so that neither table's
-- triggers echo it. Each schema has its own, since one may follow another.
CREATE OR REPLACE FUNCTION {schema}._counting_flag()
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT 'itemcf.is_counting_' || pg_typeof(NULL::{schema}.user_key)::oid::text
$$;
