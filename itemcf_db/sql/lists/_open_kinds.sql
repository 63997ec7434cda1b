-- The kinds of event, such as a view, after which an item may still be listed as new.
CREATE OR REPLACE FUNCTION {schema}._open_kinds(model {schema}.model)
RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT k.kind FROM {schema}._kinds() k WHERE NOT k.uses_up AND model.has_purchases
$$;
