-- name: queue
SELECT count(*) FILTER (WHERE NOT is_applied), coalesce(sum(unusable), 0)::bigint FROM {schema}.follow_queue;

-- name: is_overdue
SELECT $1::timestamptz < now() - $2::interval;
