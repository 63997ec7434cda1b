-- The trigger on a followed table. This form only asks for a full comparison.
-- `follow` and the worker replace it with one that is written for the table: see store/sources/triggers.sql.
CREATE OR REPLACE FUNCTION {schema}._follow()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET lock_timeout = '10ms'
AS $$
BEGIN
    INSERT INTO {schema}.follow_queue (wants_all) SELECT true FROM {schema}.followed WHERE what = 'ratings';
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END
$$;
