-- Some sources, each with its share of a budget of terms.
CREATE OR REPLACE FUNCTION {schema}._each_source(sources {schema}.sources, budget int)
RETURNS TABLE (item_id {schema}.item_key, strength float8, terms int)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT unnest(sources.item_ids), unnest(sources.strengths), share.terms
    FROM (SELECT greatest(budget / least(greatest(cardinality(sources.item_ids), 1), ({schema}._history_limits()).sharers),
                          1) AS terms OFFSET 0) share
$$;
