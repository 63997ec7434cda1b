-- Events that are alike in every column have one key.
CREATE OR REPLACE FUNCTION {schema}._event_key(
    rater {schema}.user_key, item {schema}.item_key, kind text, amount float8, happened_at timestamptz, basket_id text
)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT hash_record_extended(ROW(rater, item, kind, amount, happened_at, basket_id), 0)
$$;
