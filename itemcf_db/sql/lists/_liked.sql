-- Everything that someone has rated, and the liked items that make their taste, with how much each counts.
-- Of a longer history, only the best liked count.
CREATE OR REPLACE FUNCTION {schema}._liked(
    model {schema}.model, rater {schema}.user_key, basket {schema}.basket,
    OUT rated {schema}.item_key[], OUT sources {schema}.sources
)
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    most CONSTANT int := ({schema}._history_limits()).liked;
    item_ids {schema}.item_key[];
    preferences float8[];
BEGIN
    SELECT array_agg(h.item_id), array_agg(h.item_id) FILTER (WHERE h.preference > 0),
           array_agg(h.preference) FILTER (WHERE h.preference > 0)
    INTO rated, item_ids, preferences
    FROM (SELECT item_id, {schema}._preference(model, rating) AS preference
          FROM {schema}._history(rater, basket.item_ids, basket.ratings, basket.times) OFFSET 0) h;
    IF cardinality(item_ids) > most THEN
        SELECT array_agg(best.item_id), array_agg(best.preference) INTO item_ids, preferences
        FROM {schema}._best_liked(model, rater, basket, most) best;
    END IF;
    IF model.history_power > 0 THEN
        preferences := ARRAY(SELECT unnest(preferences) / cardinality(item_ids)::float8 ^ model.history_power);
    END IF;
    sources := (item_ids, preferences);
END
$$;
