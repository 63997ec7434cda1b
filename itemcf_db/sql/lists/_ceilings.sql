-- Personal scores, each with the most that lift and trend can make of it. That takes no look-up: the standouts'
-- values are at hand, and no other item passes the bounds. With no bounds it is NULL.
CREATE OR REPLACE FUNCTION {schema}._ceilings(model {schema}.model, profile {schema}.profile)
RETURNS TABLE (id {schema}.item_key, personal float8, content float8, ceiling float8)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    WITH bounds AS (
        -- An item that nobody has rated has a lift of 1.
        SELECT 1 + model.lift_weight * (greatest(s.lift_bound, 1) - 1) AS lift,
               {schema}._trend_score(model, s.trend_bound) AS trend
        FROM {schema}.standouts s WHERE s.only_row
    ), standout AS (
        SELECT unnest(s.item_ids) AS id, {schema}._lift(model, unnest(s.trends), unnest(s.popularities)) AS lift,
               {schema}._trend_score(model, unnest(s.trends)) AS trend
        FROM {schema}.standouts s WHERE s.only_row
    )
    SELECT sums.id, sums.personal, sums.content,
           sums.personal * coalesce(standout.lift, (SELECT lift FROM bounds))
               + coalesce(standout.trend, (SELECT trend FROM bounds))
    -- FULL, since that is always a hash join, however few rows the planner expects.
    FROM {schema}._personal_scores(model, profile) sums FULL JOIN standout ON standout.id = sums.id
    WHERE coalesce(sums.personal, 0) > 0
$$;
