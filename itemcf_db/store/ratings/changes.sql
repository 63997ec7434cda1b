-- name: read
SELECT change_id, user_id, item_id, ratings, coalesce(old_rating, 'NaN'),
       timestamptz_send({schema}._event_time(old_rated_at, (SELECT {schema}._end_of_time())))
FROM {schema}.changes WHERE $1 OR item_id IS NOT NULL OR user_id IS NULL ORDER BY change_id;

-- name: any_waiting
SELECT EXISTS (SELECT FROM {schema}.changes WHERE item_id IS NOT NULL OR user_id IS NULL)
    OR EXISTS (SELECT FROM {schema}.uncounted);

-- name: forgetting_is_due
SELECT EXISTS (SELECT FROM {schema}.changes
               WHERE item_id IS NULL AND user_id IS NOT NULL AND changed_at <= clock_timestamp() - $1::interval);

-- name: consume
-- A locked row is being folded by a writer into one that calls for a build, so there is no need to wait.
DELETE FROM {schema}.changes WHERE change_id = ANY (ARRAY(
    SELECT change_id FROM {schema}.changes WHERE change_id = ANY ($1::bigint[]) FOR UPDATE SKIP LOCKED));
