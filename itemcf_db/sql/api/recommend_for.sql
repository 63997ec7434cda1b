CREATE OR REPLACE FUNCTION {schema}.recommend_for(
    item_ids {schema}.item_key[], ratings float8[] DEFAULT NULL, n int DEFAULT 10,
    include {schema}.item_key[] DEFAULT NULL, exclude {schema}.item_key[] DEFAULT NULL, tags text[] DEFAULT NULL,
    max_per_cluster int DEFAULT NULL, fill boolean DEFAULT true, rank_by text DEFAULT 'relevance',
    in_order boolean DEFAULT false
)
RETURNS SETOF {schema}.recommendation
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 50000 ROWS 10
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    model {schema}.model := {schema}._model();
    basket {schema}.item_key[];
    basket_ratings float8[];
BEGIN
    IF cardinality(ratings) <> cardinality(item_ids) THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The basket has %s items but %s ratings. Give one rating per item, or none.',
            cardinality(item_ids), cardinality(ratings));
    ELSIF NOT (1e15 >= ALL (ratings) AND -1e15 <= ALL (ratings)) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('The ratings %s must be finite numbers.', ratings);
    END IF;

    -- Unknown items are dropped, a repeated item keeps its last rating and place, and no rating means a like.
    SELECT array_agg(entry.id ORDER BY entry.place),
           array_agg(coalesce(entry.rating, model.preference_high) ORDER BY entry.place)
    INTO basket, basket_ratings
    FROM (SELECT DISTINCT ON (given.id) given.id, given.rating, given.place
          FROM unnest(item_ids, ratings) WITH ORDINALITY given(id, rating, place)
          WHERE (SELECT true FROM {schema}.item_stats s WHERE s.item_id = given.id)
          ORDER BY given.id, given.place DESC) entry;

    RETURN QUERY SELECT * FROM {schema}._recommend(
        NULL, basket, basket_ratings, in_order,
        (n, include, exclude, tags, max_per_cluster)::{schema}.list_filters, fill, rank_by);
END
$$;

COMMENT ON FUNCTION {schema}.recommend_for IS
    'recommend() for a basket of items, with no user and no write. With in_order they are a session, oldest first.';
