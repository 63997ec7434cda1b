-- Reads candidates best first, from the neighbours and then from popular items, until n pass the filters.
CREATE OR REPLACE FUNCTION itemcf._recommend(
    rater itemcf.user_key, basket itemcf.item_key[], basket_ratings float8[], n int,
    include itemcf.item_key[], exclude itemcf.item_key[], any_tags text[], max_per_cluster int,
    fill boolean, rank_by text
)
RETURNS SETOF itemcf.recommendation
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 50000 ROWS 10
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
SET enable_mergejoin = off
AS $$
DECLARE
    model itemcf.model := itemcf._model(needs_ratings => rank_by = 'rating');
    wanted int := itemcf._check_count('n', n, 0);
    liked record := itemcf._liked(model, rater, basket, basket_ratings);
    barred itemcf.item_key[] := array_remove(exclude, NULL) || liked.rated;
    filtered boolean := any_tags IS NOT NULL OR max_per_cluster IS NOT NULL
                        OR EXISTS (SELECT FROM itemcf.items i WHERE NOT i.available);
    -- With nothing to filter out below, the sort need only find the first n.
    depth int := CASE WHEN NOT filtered THEN wanted END;
    shunned itemcf.item_key[];
    taken_clusters int[] := '{}';
    cluster int;
    terms record;
    candidates refcursor;
    stage text;
    pick itemcf.recommendation := ROW(0, NULL, NULL, NULL);
BEGIN
    IF rank_by IS NULL OR rank_by NOT IN ('relevance', 'rating') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('rank_by must be relevance or rating, not %L.', rank_by);
    END IF;
    max_per_cluster := CASE WHEN max_per_cluster IS NOT NULL
                            THEN itemcf._check_count('max_per_cluster', max_per_cluster, 1) END;

    FOREACH stage IN ARRAY CASE WHEN rank_by = 'rating' THEN '{rating}'
                                WHEN fill IS FALSE THEN '{neighbors}'
                                ELSE '{neighbors, popular, shunned}' END::text[] LOOP
        EXIT WHEN pick.rank = wanted;
        IF stage = 'neighbors' THEN
            OPEN candidates NO SCROLL FOR
            SELECT scored.id, scored.score, 'neighbors'
            FROM (SELECT t.neighbor_id AS id, sum(t.preference * t.weight) AS score
                  FROM itemcf._score_terms(liked.item_ids, liked.preferences, model.score_budget) t
                  GROUP BY t.neighbor_id OFFSET 0) scored
            WHERE scored.score > 0 AND scored.id NOT IN (SELECT unnest(barred))
              AND (include IS NULL OR scored.id IN (SELECT unnest(include)))
            ORDER BY scored.score DESC, scored.id
            LIMIT depth;
        ELSIF stage = 'rating' THEN
            terms := itemcf._user_terms(model, rater, basket, basket_ratings);
            OPEN candidates NO SCROLL FOR
            SELECT s.item_id, p.rating, p.source
            FROM itemcf.item_stats s,
                 LATERAL itemcf._prediction(model, rater, basket, basket_ratings, terms.baseline, terms.center, s.item_id) p
            WHERE s.item_id NOT IN (SELECT unnest(barred))
              AND (include IS NULL OR s.item_id IN (SELECT unnest(include)))
              AND (fill IS NOT FALSE OR p.neighbors > 0)
            ORDER BY p.unclipped DESC, s.item_id
            LIMIT depth;
        ELSE
            -- The close neighbours of disliked items go last, however popular they are.
            shunned := coalesce(shunned, ARRAY(
                SELECT near.id
                FROM itemcf._history(rater, basket, basket_ratings) h
                JOIN itemcf.weight_lists list USING (item_id),
                     unnest(list.neighbor_ids[:10], list.weights[:10]) near(id, weight)
                WHERE itemcf._preference(model, h.rating) = 0 AND near.weight > 0
            ));
            OPEN candidates NO SCROLL FOR
            SELECT s.item_id, 0::float8, 'popular'
            FROM itemcf.item_stats s
            WHERE s.item_id NOT IN (SELECT unnest(barred))
              AND (include IS NULL OR s.item_id IN (SELECT unnest(include)))
              AND (s.item_id IN (SELECT unnest(shunned))) = (stage = 'shunned')
            ORDER BY s.popularity DESC, s.item_id
            LIMIT depth;
        END IF;

        WHILE pick.rank < wanted LOOP
            FETCH candidates INTO pick.item_id, pick.score, pick.source;
            EXIT WHEN NOT FOUND;
            IF filtered THEN
                CONTINUE WHEN NOT coalesce(
                    (SELECT i.available AND (any_tags IS NULL OR i.tags && any_tags)
                     FROM itemcf.items i WHERE i.item_id = pick.item_id),
                    any_tags IS NULL
                );
            END IF;
            IF max_per_cluster IS NOT NULL THEN
                SELECT c.cluster_id INTO cluster FROM itemcf.item_clusters c WHERE c.item_id = pick.item_id;
                CONTINUE WHEN cardinality(array_positions(taken_clusters, cluster)) >= max_per_cluster;
                taken_clusters := array_append(taken_clusters, cluster);
            END IF;
            pick.rank := pick.rank + 1;
            barred := array_append(barred, pick.item_id);
            RETURN NEXT pick;
        END LOOP;
        CLOSE candidates;
    END LOOP;
END
$$;
