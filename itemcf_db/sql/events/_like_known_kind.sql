-- What each of some kinds counts as: itself, a known kind in another spelling, or else one with no weight.
CREATE OR REPLACE FUNCTION {schema}._like_known_kind(kinds text[])
RETURNS SETOF {schema}.event_kinds
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    SELECT given.kind, known.weight, known.uses_up, coalesce(known.is_return, false)
    FROM (SELECT DISTINCT unnest(kinds) AS kind) given
    LEFT JOIN LATERAL (
        SELECT * FROM {schema}.event_kinds k
        WHERE {schema}._plain_kind(k.kind) = {schema}._plain_kind(given.kind)
        ORDER BY k.kind = given.kind DESC, k.kind LIMIT 1
    ) known ON true
$$;
