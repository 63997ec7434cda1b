-- name: compare
-- Queues every owner whose rows differ, on either side, from when they were last read. Gives the usable, unusable
-- and misfitting rows, and those that we hold.
-- It is one statement, so that the notes that it drops are those of the writes that it has seen.
WITH dropped AS (
    DELETE FROM {schema}.follow_queue WHERE user_id IS NULL AND basket_id IS NULL OR rows IS NOT NULL
), source AS (
    SELECT usable, CASE WHEN usable THEN user_id END AS user_id,
           CASE WHEN usable AND user_id IS NULL THEN basket_id END AS basket_id, count(*) AS rows,
           count(*) FILTER (WHERE is_misfit) AS misfits,
           sum({schema}._event_key(user_id, item_id, kind, amount, happened_at, basket_id)) AS hash
    FROM {rows} GROUP BY 1, 2, 3
), stored AS (
    SELECT user_id, CASE WHEN user_id IS NULL THEN basket_id END AS basket_id, sum(key) AS hash
    FROM {schema}._stored_keys({has_ratings}) GROUP BY 1, 2
), queued AS (
    INSERT INTO {schema}.follow_queue (user_id, basket_id, rows)
    SELECT user_id, basket_id, coalesce(max(rows), 1)
    FROM (SELECT user_id, basket_id, rows, hash AS source, NULL::numeric AS stored, NULL::numeric AS source_then,
                 NULL::numeric AS stored_then
          FROM source s
          WHERE usable AND NOT EXISTS (SELECT FROM {schema}.forgotten f WHERE f.user_hash = {schema}._user_hash(s.user_id))
          UNION ALL
          SELECT user_id, basket_id, NULL, NULL, hash, NULL, NULL FROM stored
          UNION ALL
          SELECT user_id, basket_id, coalesce(cardinality(item_ids), cardinality(event_keys)), NULL, NULL,
                 source_hash, stored_hash
          FROM {schema}.followed_owners) sides
    GROUP BY user_id, basket_id
    HAVING max(rows) IS NOT NULL
       AND (max(source), max(stored)) IS DISTINCT FROM (max(source_then), max(stored_then))
)
SELECT coalesce(sum(rows) FILTER (WHERE usable), 0)::bigint, coalesce(sum(rows) FILTER (WHERE NOT usable), 0)::bigint,
       coalesce(sum(misfits), 0)::bigint,
       (SELECT coalesce(sum(coalesce(cardinality(item_ids), cardinality(event_keys))), 0) FROM {schema}.followed_owners)
FROM source;

-- name: poll
-- Queues the owners of the latest rows if there are more of those than last time, and moves the window on.
-- It reaches a minute back, for transactions that commit a little after the time that they wrote.
WITH recent AS (
    SELECT user_id, CASE WHEN user_id IS NULL THEN basket_id END AS basket_id, happened_at
    FROM {rows} WHERE usable AND happened_at >= $1::timestamptz
), moved AS (
    SELECT greatest(max(happened_at) FILTER (WHERE happened_at <= now()) - interval '1 minute', $1) AS since FROM recent
), queued AS (
    INSERT INTO {schema}.follow_queue (user_id, basket_id)
    SELECT DISTINCT user_id, basket_id FROM recent WHERE (SELECT count(*) FROM recent) <> $2
)
SELECT since, (SELECT count(*) FROM recent WHERE happened_at >= since) FROM moved;

-- name: latest_time
SELECT coalesce(max(happened_at) FILTER (WHERE happened_at <= now()), '0001-01-02') FROM {rows} WHERE usable;

-- name: ask_for_comparison
INSERT INTO {schema}.follow_queue (wants_all) VALUES (true);

-- name: is_comparison_asked_for
SELECT EXISTS (SELECT FROM {schema}.follow_queue WHERE wants_all);

-- name: owners
SELECT user_id, basket_id, max(rows) FROM {schema}.follow_queue WHERE user_id IS NOT NULL OR basket_id IS NOT NULL
GROUP BY 1, 2 ORDER BY 1, 2;

-- name: mirror
-- One statement, so that the rows are read as of the notes that are taken.
WITH notes AS (
    DELETE FROM {schema}.follow_queue q
    WHERE user_id IN (SELECT unnest({users})) OR basket_id IN (SELECT unnest({baskets})) RETURNING q
)
SELECT {schema}._mirror_owners(
    {users}, {baskets},
    -- IS TRUE keeps these from being planned as joins, which would count each condition twice.
    ARRAY(SELECT {as_row} FROM {of_users}
          WHERE usable AND (user_id IN (SELECT unnest({users}))) IS TRUE AND cardinality({users}) > 0
          UNION ALL
          SELECT {as_row} FROM {of_guests}
          WHERE usable AND user_id IS NULL AND (basket_id IN (SELECT unnest({baskets}))) IS TRUE
            AND cardinality({baskets}) > 0),
    ARRAY(TABLE notes), {has_ratings});
