-- The rows that are not a forgotten user's.
CREATE OR REPLACE FUNCTION {schema}._remembered(source {schema}.followed_row[])
RETURNS SETOF {schema}.followed_row
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT * FROM unnest(source) s
    WHERE (SELECT true FROM {schema}.forgotten f WHERE f.user_hash = {schema}._user_hash(s.user_id)) IS NULL
$$;
