-- The key of an advisory lock, so that no pair is counted with a weight that is being changed.
CREATE OR REPLACE FUNCTION {schema}._kinds_lock()
RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT hashtextextended('itemcf kinds', pg_typeof(NULL::{schema}.user_key)::oid::bigint)
$$;
