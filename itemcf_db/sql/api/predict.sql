CREATE OR REPLACE FUNCTION {schema}.predict(user_id {schema}.user_key, item_id {schema}.item_key)
RETURNS float8
LANGUAGE sql STABLE PARALLEL SAFE COST 10000
AS $$
    SELECT ({schema}.predict_detail(user_id, item_id)).rating
$$;

COMMENT ON FUNCTION {schema}.predict IS 'The rating that this user would give this item. Answers for any pair.';
