-- name: bias_only
WITH pairs AS (SELECT * FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY p(user_id, item_id, place)),
     terms AS MATERIALIZED (
         SELECT u.user_id, ({schema}._user_terms(m, u.user_id)).baseline, m.low, m.high
         FROM (SELECT DISTINCT user_id FROM pairs) u, {schema}.model m)
SELECT array_agg(least(greatest(baseline + coalesce(s.bias, 0), low), high) ORDER BY place)
FROM pairs JOIN terms USING (user_id) LEFT JOIN {schema}.item_stats s USING (item_id);

-- name: popular
-- The most liked since $3, or of all time, among what each user's list could hold.
WITH recent AS (
    SELECT item_id, sum({schema}._preference(m, rating)) AS likes
    FROM {schema}.ratings, {schema}.model m WHERE rated_at >= $3::timestamptz GROUP BY 1
), ranking AS MATERIALIZED (
    SELECT array_agg(item_id ORDER BY coalesce(likes, 0) DESC, popularity DESC, item_id) AS item_ids
    FROM {schema}.item_stats LEFT JOIN recent USING (item_id)
)
SELECT u.id, allowed.rank, allowed.item_id
FROM ranking, {schema}.model m, unnest($1::bigint[]) u(id), {schema}._profile(m, u.id, NULL, false, $4) p, LATERAL (
    SELECT row_number() OVER (ORDER BY place) AS rank, item_id
    FROM unnest(CASE WHEN $4 = 'only' THEN item_ids ELSE item_ids[:$2::int + coalesce(cardinality(p.barred), 0)] END)
         WITH ORDINALITY top(item_id, place)
    WHERE item_id NOT IN (SELECT unnest(p.barred)) AND ($4 <> 'only' OR item_id IN (SELECT unnest((p.again).item_ids)))
    ORDER BY place LIMIT $2::int
) allowed;

-- name: own_most_frequent
-- What each user has taken most often and still likes. The more popular item wins a tie.
SELECT u.id, own.rank, own.item_id
FROM {schema}.model m, unnest($1::bigint[]) u(id), {schema}._profile(m, u.id, NULL, false, 'only') p, LATERAL (
    SELECT row_number() OVER (ORDER BY times DESC, popularity DESC, item_id) AS rank, item_id
    FROM (SELECT liked.item_id, (SELECT s.popularity FROM {schema}.item_stats s WHERE s.item_id = liked.item_id),
                 (SELECT count(*) FROM {schema}.events e
                  WHERE e.user_id = u.id AND e.item_id = liked.item_id AND e.amount > 0
                    AND e.kind = ANY (ARRAY(SELECT {schema}._taken_kinds((SELECT has_purchases FROM {schema}.model))))) AS times
          FROM unnest((p.again).item_ids) liked(item_id)) counted
    ORDER BY rank LIMIT $2::int
) own;

-- name: may_be_listed
WITH asked AS (
    SELECT user_id, array_agg(item_id) AS item_ids, array_agg(place - 1) AS places
    FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY pair(user_id, item_id, place) GROUP BY user_id
)
SELECT ARRAY(
    SELECT allowed.place
    FROM {schema}.model m, asked, {schema}._profile(m, asked.user_id, NULL, false, $3) p, LATERAL (
        SELECT place FROM unnest(asked.item_ids, asked.places) pair(item_id, place)
        WHERE item_id NOT IN (SELECT unnest(p.barred)) AND ($3 <> 'only' OR item_id IN (SELECT unnest((p.again).item_ids)))
        OFFSET 0
    ) allowed
    ORDER BY 1);
