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
    taste record;
    profile {schema}.profile;
    again {schema}.sources;
BEGIN
    IF repeats IS NULL OR repeats NOT IN ('never', 'allow', 'only') THEN
        RAISE invalid_parameter_value USING MESSAGE = format('repeats must be never, allow or only, not %L.', repeats);
    END IF;
    profile.rater := rater;
    profile.basket := given;
    IF are_apart THEN
        profile.basket := {schema}._with_unrated(model, rater, given);
    ELSIF repeats = 'never' AND EXISTS (SELECT FROM {schema}.long_histories h WHERE h.user_id = rater) THEN
        SELECT a.rater, a.basket INTO profile.rater, profile.basket FROM {schema}._abridged_history(rater, given) a;
    END IF;
    taste := {schema}._liked(model, profile.rater, profile.basket);
    profile.liked := taste.sources;
    IF EXISTS (SELECT FROM {schema}.content_lists WHERE weights[1] > 0) THEN
        profile.described := (
            (profile.liked).item_ids, ARRAY(SELECT model.content_weight * unnest((profile.liked).strengths))
        )::{schema}.sources;  -- a bare row would get there by way of text
    END IF;
    profile.recent := {schema}._recent(model, profile.rater, profile.basket, in_order);
    profile.barred := taste.rated;
    IF profile.rater IS DISTINCT FROM rater THEN
        profile.barred := given.item_ids;
    ELSIF has_events AND model.has_purchases THEN  -- what was only viewed is left open
        profile.barred := given.item_ids || ARRAY(
            SELECT unnest(taste.rated)
            EXCEPT
            SELECT e.item_id FROM {schema}.events e WHERE e.user_id = rater GROUP BY e.item_id
            HAVING bool_and(e.kind IN (SELECT * FROM {schema}._open_kinds(model))));
    END IF;
    IF are_apart THEN
        profile.barred := profile.barred || ARRAY(
            SELECT r.item_id FROM {schema}.ratings r WHERE r.user_id = rater
            UNION ALL
            SELECT e.item_id FROM {schema}.events e JOIN {schema}._kinds() k USING (kind) WHERE e.user_id = rater AND k.uses_up);
    END IF;
    IF repeats <> 'never' THEN
        again := {schema}._again(model, rater, profile.basket,
                                 ARRAY(SELECT unnest(profile.barred) EXCEPT SELECT unnest(given.item_ids)));
        profile.again := again;
        profile.barred := ARRAY(SELECT unnest(profile.barred) EXCEPT SELECT unnest(again.item_ids));
    END IF;
    RETURN profile;
END
$$;
