-- name: bias_only
WITH pairs AS (SELECT * FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY p(user_id, item_id, place)),
     terms AS MATERIALIZED (
         SELECT u.user_id, ({schema}._user_terms(m, u.user_id)).baseline, m.low, m.high
         FROM (SELECT DISTINCT user_id FROM pairs) u, {schema}.model m)
SELECT array_agg(least(greatest(baseline + coalesce(s.bias, 0), low), high) ORDER BY place)
FROM pairs JOIN terms USING (user_id) LEFT JOIN {schema}.item_stats s USING (item_id);

-- name: popular
-- The most liked since $3, or of all time, less what each user has rated.
WITH recent AS (
    SELECT item_id, sum({schema}._preference(m, rating)) AS likes
    FROM {schema}.ratings, {schema}.model m WHERE rated_at >= $3::timestamptz GROUP BY 1
), ranking AS MATERIALIZED (
    SELECT array_agg(item_id ORDER BY coalesce(likes, 0) DESC, popularity DESC, item_id) AS item_ids
    FROM {schema}.item_stats LEFT JOIN recent USING (item_id)
)
SELECT u.id, unrated.rank, unrated.item_id
FROM ranking, unnest($1::bigint[]) u(id) LEFT JOIN {schema}.user_stats s ON s.user_id = u.id, LATERAL (
    SELECT row_number() OVER (ORDER BY place) AS rank, item_id
    FROM unnest(item_ids[:$2::int + coalesce(s.ratings, 0)]) WITH ORDINALITY top(item_id, place)
    WHERE item_id NOT IN (SELECT r.item_id FROM {schema}.ratings r WHERE r.user_id = u.id)
    ORDER BY place LIMIT $2::int
) unrated;
