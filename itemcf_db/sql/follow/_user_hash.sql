-- What `forgotten` keeps in place of a user's id.
CREATE OR REPLACE FUNCTION {schema}._user_hash(rater {schema}.user_key)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT hashtextextended(rater::text, 0)
$$;
