CREATE OR REPLACE FUNCTION {schema}.recommend(
    user_id {schema}.user_key, n int DEFAULT 10,
    include {schema}.item_key[] DEFAULT NULL, exclude {schema}.item_key[] DEFAULT NULL, tags text[] DEFAULT NULL,
    max_per_cluster int DEFAULT NULL, fill boolean DEFAULT true, rank_by text DEFAULT 'relevance',
    repeats text DEFAULT 'never', basket {schema}.item_key[] DEFAULT NULL, exclude_tags text[] DEFAULT NULL
)
RETURNS SETOF {schema}.recommendation
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT * FROM {schema}._recommend(
        user_id, basket, NULL, false, {schema}._filters(n, include, exclude, tags, exclude_tags, max_per_cluster),
        fill, rank_by, repeats)
$$;

COMMENT ON FUNCTION {schema}.recommend IS
    'The n best items for this user: new ones, unless repeats is allow or only. Filters apply before the limit.';
