-- The ratings of a long history that _liked, _recent and _shunned can come to, with some to spare.
-- One that is dated ahead stays too, since its time will come.
CREATE OR REPLACE FUNCTION {schema}._abridgement(model {schema}.model, rater {schema}.user_key)
RETURNS SETOF {schema}.basket
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT array_agg(item_id), array_agg(rating), array_agg(rated_at) FROM {schema}._history_limits() most, LATERAL (
        SELECT item_id, rating, rated_at FROM {schema}._best_liked(model, rater, NULL, most.liked + most.spare)
        UNION
        (SELECT r.item_id, r.rating, r.rated_at FROM {schema}.ratings r
         WHERE r.user_id = rater AND {schema}._is_like(model, r.rating)
         ORDER BY {schema}._event_time(r.rated_at, (SELECT {schema}._end_of_time())) DESC
         LIMIT most.places + most.tied + most.spare)
        UNION
        SELECT * FROM {schema}._latest_dislikes(model, rater, NULL, most.dislikes + most.spare)
        UNION
        SELECT r.item_id, r.rating, r.rated_at FROM {schema}.ratings r
        WHERE r.user_id = rater AND r.rated_at > (SELECT {schema}._end_of_time())
    ) kept HAVING count(*) > 0
$$;
