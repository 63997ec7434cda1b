-- The served model, or an error that says why there is no answer.
CREATE OR REPLACE FUNCTION {schema}._model(needs_ratings boolean DEFAULT false)
RETURNS {schema}.model
LANGUAGE plpgsql STABLE PARALLEL SAFE
AS $$
DECLARE
    model {schema}.model;
BEGIN
    SELECT * INTO model FROM {schema}.model m WHERE m.only_row;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format(
            'There is no model yet in schema %s. Run `itemcf build`, or build() in Python.',
            (SELECT typnamespace::regnamespace FROM pg_type WHERE oid = pg_typeof(model)));
    ELSIF needs_ratings AND model.feedback = 'implicit' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'The model was built on implicit feedback, so there is no rating to predict. '
                      'Use recommend or explain_recommendation (--recommendation), or build with '
                      'feedback "explicit" if the values are ratings.';
    END IF;
    RETURN model;
END
$$;
