-- All that a list needs to know of someone: what speaks for other items, and what may not be listed.
CREATE OR REPLACE FUNCTION {schema}._profile(
    model {schema}.model, rater {schema}.user_key, given {schema}.basket, in_order boolean, repeats text
)
RETURNS {schema}.profile
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    has_events boolean := EXISTS (SELECT FROM {schema}.events e WHERE e.user_id = rater);
    -- Events beside stars make no ratings, and some others have not made theirs yet.
    are_apart boolean := has_events
        AND ({schema}._has_stars() OR EXISTS (SELECT FROM {schema}.uncounted u WHERE u.user_id = rater));
    basket {schema}.basket := CASE WHEN are_apart THEN {schema}._with_unrated(model, rater, given) ELSE given END;
    history record := {schema}._liked(model, rater, basket);
    profile {schema}.profile;
    again {schema}.sources;
BEGIN
    IF repeats IS NULL OR repeats NOT IN ('never', 'allow', 'only') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('repeats must be never, allow or only, not %L.', repeats);
    END IF;
    profile.liked := history.sources;
    IF EXISTS (SELECT FROM {schema}.content_lists) THEN
        profile.described := (
            (profile.liked).item_ids, ARRAY(SELECT model.content_weight * unnest((profile.liked).strengths)));
    END IF;
    profile.recent := {schema}._recent(model, rater, basket, in_order);
    profile.barred := history.rated;
    IF has_events AND model.has_purchases THEN  -- what was only viewed is left open
        profile.barred := given.item_ids || ARRAY(
            SELECT unnest(history.rated)
            EXCEPT
            SELECT e.item_id FROM {schema}.events e WHERE e.user_id = rater GROUP BY e.item_id
            HAVING bool_and(e.kind IN (SELECT k.kind FROM {schema}._kinds() k WHERE NOT k.uses_up)));
    END IF;
    IF are_apart THEN
        profile.barred := profile.barred || ARRAY(
            SELECT r.item_id FROM {schema}.ratings r WHERE r.user_id = rater
            UNION ALL
            SELECT e.item_id FROM {schema}.events e JOIN {schema}._kinds() k USING (kind) WHERE e.user_id = rater AND k.uses_up);
    END IF;
    IF repeats <> 'never' THEN
        again := {schema}._again(model, rater, basket,
                                 ARRAY(SELECT unnest(profile.barred) EXCEPT SELECT unnest(given.item_ids)));
        profile.again := again;
        profile.barred := ARRAY(SELECT unnest(profile.barred) EXCEPT SELECT unnest(again.item_ids));
    END IF;
    RETURN profile;
END
$$;
