-- A candidate is a recommendation that has no rank yet.
CREATE OR REPLACE FUNCTION {schema}._candidate(item {schema}.item_key, score float8, source text)
RETURNS {schema}.recommendation
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT (NULL, item, score, source)::{schema}.recommendation
$$;
