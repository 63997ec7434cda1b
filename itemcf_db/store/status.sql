-- name: pending
SELECT greatest(coalesce(sum(ratings), 0)::bigint + (SELECT count(*) FROM {schema}.uncounted), least(count(*), 1)),
       extract(epoch FROM now() - min(changed_at))::float8
FROM {schema}.changes;

-- name: deferred
SELECT coalesce(sum(deferred), 0) FROM {schema}.item_stats;
