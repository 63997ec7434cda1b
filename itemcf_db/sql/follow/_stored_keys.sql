-- A key for each row on our side. Their sum shows whether somebody has changed an owner's rows since we wrote them.
CREATE OR REPLACE FUNCTION {schema}._stored_keys(has_ratings boolean)
RETURNS TABLE (user_id {schema}.user_key, basket_id text, key bigint)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT r.user_id, NULL::text, {schema}._event_key(r.user_id, r.item_id, NULL, r.rating, r.rated_at, NULL)
    FROM {schema}.ratings r WHERE has_ratings
    UNION ALL
    SELECT e.user_id, e.basket_id, {schema}._event_key(e.user_id, e.item_id, e.kind, e.amount, e.happened_at, e.basket_id)
    FROM {schema}.events e WHERE NOT has_ratings
$$;
