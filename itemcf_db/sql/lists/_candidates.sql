-- Candidates: the best `depth` items that someone's own ratings speak for, or all with NULL.
CREATE OR REPLACE FUNCTION {schema}._candidates(
    model {schema}.model, profile {schema}.profile, filters {schema}.list_filters, depth int
)
RETURNS {schema}.recommendation[]
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
BEGIN
    IF model.lift_weight = 0 AND model.trend_weight = 0 THEN
        RETURN ARRAY(
            SELECT {schema}._candidate(best.id, best.score, {schema}._main_source(best.personal, best.content))
            FROM (SELECT sums.*, boost * sums.personal AS score
                  FROM {schema}._personal_scores(model, profile) sums, {schema}._boost(sums.id, filters)
                  ORDER BY score DESC, id OFFSET 0) best,  -- so that the filters meet only the first few
                 {schema}._if_allowed(best.id, filters)
            ORDER BY best.score DESC, best.id LIMIT depth);
    END IF;
    RETURN ARRAY(
        SELECT {schema}._candidate(id, score, {schema}._main_source(personal, content))
        FROM {schema}._blended_scores(model, profile, filters, depth)
        ORDER BY score DESC, id LIMIT depth);
END
$$;
