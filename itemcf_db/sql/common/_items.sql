-- Our columns of `items`. One that the user has added might have the name of an argument, and be taken for it.
CREATE OR REPLACE FUNCTION {schema}._items()
RETURNS TABLE (item_id {schema}.item_key, title text, tags text[], available boolean, boost float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT i.item_id, i.title, i.tags, i.available, i.boost FROM {schema}.items i
$$;
