CREATE OR REPLACE FUNCTION itemcf.recommend(
    user_id itemcf.user_key, n int DEFAULT 10,
    include itemcf.item_key[] DEFAULT NULL, exclude itemcf.item_key[] DEFAULT NULL, tags text[] DEFAULT NULL,
    max_per_cluster int DEFAULT NULL, fill boolean DEFAULT true, rank_by text DEFAULT 'relevance'
)
RETURNS SETOF itemcf.recommendation
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT * FROM itemcf._recommend(user_id, NULL, NULL, n, include, exclude, tags, max_per_cluster, fill, rank_by)
$$;

COMMENT ON FUNCTION itemcf.recommend IS
    'The n best items that this user has not rated. Filters apply before the limit.';
