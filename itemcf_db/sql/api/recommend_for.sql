CREATE OR REPLACE FUNCTION {schema}.recommend_for(
    item_ids {schema}.item_key[], ratings float8[] DEFAULT NULL, n int DEFAULT 10,
    include {schema}.item_key[] DEFAULT NULL, exclude {schema}.item_key[] DEFAULT NULL, tags text[] DEFAULT NULL,
    max_per_cluster int DEFAULT NULL, fill boolean DEFAULT true, rank_by text DEFAULT 'relevance',
    in_order boolean DEFAULT false, exclude_tags text[] DEFAULT NULL
)
RETURNS SETOF {schema}.recommendation
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT * FROM {schema}._recommend(
        NULL, item_ids, ratings, in_order, {schema}._filters(n, include, exclude, tags, exclude_tags, max_per_cluster),
        fill, rank_by, 'never')
$$;

COMMENT ON FUNCTION {schema}.recommend_for IS
    'recommend() for a basket of items, with no user and no write. With in_order they are a session, oldest first.';
