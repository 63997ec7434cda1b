CREATE OR REPLACE FUNCTION itemcf.predict(user_id itemcf.user_key, item_id itemcf.item_key)
RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE COST 10000
AS $$
    SELECT (itemcf.predict_detail(user_id, item_id)).rating
$$;

COMMENT ON FUNCTION itemcf.predict IS 'The rating that this user would give this item. Answers for any pair.';
