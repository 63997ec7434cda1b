-- Items that a caller gave, as the newest part of a history.
-- Unknown items are dropped, a repeated item keeps its last rating and place, and no rating means a like.
CREATE OR REPLACE FUNCTION {schema}._as_basket(model {schema}.model, item_ids {schema}.item_key[], ratings float8[])
RETURNS {schema}.basket
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    basket {schema}.basket;
BEGIN
    IF item_ids IS NULL THEN
        RETURN NULL;
    ELSIF cardinality(ratings) <> cardinality(item_ids) THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The basket has %s items but %s ratings. Give one rating per item, or none.',
            cardinality(item_ids), cardinality(ratings));
    ELSIF NOT (1e15 >= ALL (ratings) AND -1e15 <= ALL (ratings)) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('The ratings %s must be finite numbers.', ratings);
    END IF;
    SELECT array_agg(entry.id ORDER BY entry.place),
           array_agg(coalesce(entry.rating, model.preference_high) ORDER BY entry.place), array_agg({schema}._end_of_time())
    INTO basket
    FROM (SELECT DISTINCT ON (given.id) given.id, given.rating, given.place
          FROM unnest(item_ids, ratings) WITH ORDINALITY given(id, rating, place)
          WHERE (SELECT true FROM {schema}.item_stats s WHERE s.item_id = given.id)
             OR (SELECT true FROM {schema}.content_lists list WHERE list.item_id = given.id)
          ORDER BY given.id, given.place DESC) entry;
    RETURN basket;
END
$$;
