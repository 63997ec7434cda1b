-- The fill: popular items top up a short list, and take the place of picks that score lower than they do.
CREATE OR REPLACE FUNCTION {schema}._fill(
    model {schema}.model, picks {schema}.recommendation[], shunned {schema}.item_key[], filters {schema}.list_filters
)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    among_shunned boolean;
    popular {schema}.recommendation[];
    merged {schema}.recommendation[];
BEGIN
    filters.exclude := filters.exclude || ARRAY(SELECT item_id FROM unnest(picks));
    FOREACH among_shunned IN ARRAY ARRAY[false, true] LOOP
        popular := {schema}._popular(model, filters, shunned, among_shunned);
        merged := ARRAY(
            SELECT {schema}._candidate(item_id, score, source) FROM unnest(picks || popular) WITH ORDINALITY
            ORDER BY score DESC, score = 0 AND source <> 'popular', ordinality);  -- such a pick has a boost of 0
        picks := {schema}._take(merged, filters);
        EXIT WHEN cardinality(picks) = filters.n OR cardinality(shunned) = 0;
    END LOOP;
    RETURN picks;
END
$$;
