-- Whether `ratings` holds opinions on a scale, to which no count of events can be added. The first event settles it.
CREATE OR REPLACE FUNCTION {schema}._has_stars()
RETURNS boolean
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    setup {schema}.setup := (SELECT s FROM {schema}.setup s WHERE s.only_row);
BEGIN
    IF setup.counts_events IS NOT NULL THEN
        RETURN NOT setup.counts_events;
    ELSIF setup.low IS NOT NULL OR EXISTS (SELECT FROM {schema}.followed f WHERE f.columns ? 'rating') THEN
        RETURN true;
    ELSIF EXISTS (SELECT FROM {schema}.model m
                  WHERE m.feedback = 'implicit' AND (m.high = 1 OR m.requested ->> 'feedback' = 'implicit')) THEN
        RETURN false;
    END IF;
    RETURN {schema}._has_values();
END
$$;
