-- Whether a user has not rated an item, or has only events of the `open_kinds` for it. It costs a look-up or two.
CREATE OR REPLACE FUNCTION {schema}._is_open(rater {schema}.user_key, item {schema}.item_key, open_kinds text[])
RETURNS TABLE (is_open boolean)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT (SELECT true FROM {schema}.ratings r WHERE r.user_id = rater AND r.item_id = item) IS NULL
        OR (SELECT bool_and(e.kind = ANY (open_kinds)) FROM {schema}.events e WHERE e.user_id = rater AND e.item_id = item)
$$;
