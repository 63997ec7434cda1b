-- name: made_by_forgetting
-- Of a row c of the log: both rows have the time of the transaction that forgot the user.
EXISTS (SELECT FROM {schema}.forgettings f WHERE f.user_id = c.user_id AND f.forgotten_at = c.changed_at);

-- name: read
SELECT change_id, user_id, item_id, ratings FROM {schema}.changes c WHERE $1 OR NOT {made_by_forgetting};

-- name: forgettings
SELECT forgetting_id FROM {schema}.forgettings;

-- name: forgetting_is_due
SELECT EXISTS (SELECT FROM {schema}.forgettings WHERE forgotten_at <= now() - $1::interval);

-- name: any_waiting
SELECT EXISTS (SELECT FROM {schema}.changes c WHERE NOT {made_by_forgetting})
    OR EXISTS (SELECT FROM {schema}.follow_backlog);

-- name: consume
-- A locked row is being folded by a writer into one that calls for a build, so there is no need to wait.
DELETE FROM {schema}.changes WHERE change_id = ANY (ARRAY(
    SELECT change_id FROM {schema}.changes WHERE change_id = ANY ($1::bigint[]) FOR UPDATE SKIP LOCKED));

-- name: consume_forgettings
DELETE FROM {schema}.forgettings WHERE forgetting_id = ANY ($1::bigint[]);
