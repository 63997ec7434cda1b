-- The kinds by which someone takes an item. Where nothing is ever bought, to view an item is to take it.
CREATE OR REPLACE FUNCTION {schema}._taken_kinds(has_purchases boolean)
RETURNS SETOF text
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT k.kind FROM {schema}._kinds() k WHERE k.weight > 0 AND (k.uses_up OR NOT has_purchases)
$$;
