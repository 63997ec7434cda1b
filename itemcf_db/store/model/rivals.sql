-- name: bias_only
WITH pairs AS (SELECT * FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY p(user_id, item_id, place)),
     terms AS MATERIALIZED (
         SELECT u.user_id, ({schema}._user_terms(m, u.user_id)).baseline, m.low, m.high
         FROM (SELECT DISTINCT user_id FROM pairs) u, {schema}.model m)
SELECT array_agg(least(greatest(baseline + coalesce(s.bias, 0), low), high) ORDER BY place)
FROM pairs JOIN terms USING (user_id) LEFT JOIN {schema}.item_stats s USING (item_id);

-- name: most_popular
SELECT u.id, r.rank, r.item_id
FROM unnest($1::bigint[]) u(id), LATERAL {schema}.recommend(
    NULL, $2::int, exclude => ARRAY(SELECT item_id FROM {schema}.ratings WHERE user_id = u.id)) r;
