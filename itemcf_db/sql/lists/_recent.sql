-- Someone's latest few likes, and how much each counts: less for each place back.
-- Ratings with equal times have no order, so they share the places that they span. So does a basket, unless in_order.
CREATE OR REPLACE FUNCTION {schema}._recent(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket, in_order boolean
)
RETURNS {schema}.sources
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    decay CONSTANT float8 := ({schema}._history_limits()).decay;
    item_ids {schema}.item_key[];
    strengths float8[];
BEGIN
    IF model.next_weight = 0 THEN
        RETURN NULL;
    END IF;
    SELECT array_agg(item_id), array_agg(model.next_weight * preference * share / total) INTO item_ids, strengths
    FROM (
        SELECT item_id, preference, share, sum(share) OVER () AS total
        FROM (
            SELECT item_id, preference, rank() OVER latest_first - 1 AS later,
                   count(*) OVER (latest_first RANGE CURRENT ROW) AS tied
            FROM (SELECT h.item_id, {schema}._preference(model, h.rating) AS preference,
                         {schema}._event_time(h.rated_at, (SELECT {schema}._end_of_time())) AS moment,
                         CASE WHEN in_order THEN h.place END AS place
                  FROM {schema}._history(rater, basket.item_ids, basket.ratings, basket.times) h
                  WHERE {schema}._is_like(model, h.rating)
                  ORDER BY moment DESC, place DESC
                  FETCH FIRST (({schema}._history_limits()).places) ROWS WITH TIES) latest
            WINDOW latest_first AS (ORDER BY moment DESC, place DESC)
        ) placed, LATERAL (SELECT decay ^ later * (1 - decay ^ tied) / tied AS share) spread
        WHERE tied <= ({schema}._history_limits()).tied
    ) shared;
    RETURN (item_ids, strengths);
END
$$;
