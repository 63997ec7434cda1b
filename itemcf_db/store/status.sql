-- name: pending
SELECT greatest((SELECT coalesce(sum(ratings), 0)::bigint FROM {schema}.changes)
                + (SELECT count(*) FROM {schema}.follow_backlog), least(count(*), 1)),
       extract(epoch FROM now() - min(since))::float8
FROM (SELECT changed_at FROM {schema}.changes UNION ALL SELECT forgotten_at FROM {schema}.forgettings) waiting(since);

-- name: deferred
SELECT coalesce(sum(deferred), 0) FROM {schema}.item_stats;

-- name: off_scale
SELECT coalesce(sum(off_scale), 0) FROM {schema}.user_stats;

-- name: following
SELECT source::text, copied, (SELECT coalesce(sum(copies), 0)::bigint FROM {schema}.followed_rows WHERE user_id IS NULL)
FROM {schema}.followed;
