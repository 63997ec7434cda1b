-- The kinds of event. One that nobody has given a weight counts as little as a view.
CREATE OR REPLACE FUNCTION {schema}._kinds()
RETURNS TABLE (kind text, weight float8, uses_up boolean, is_return boolean)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT k.kind, coalesce(k.weight, 0.1) AS weight, coalesce(k.uses_up, k.weight >= 1 OR k.weight < 0, false) AS uses_up,
           k.is_return
    FROM {schema}.event_kinds k
$$;
