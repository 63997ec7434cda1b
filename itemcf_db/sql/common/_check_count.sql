CREATE OR REPLACE FUNCTION {schema}._check_count(name text, value int, least_value int)
RETURNS int
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
BEGIN
    IF value IS NULL OR value < least_value THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s must be %s or more, not %s.', name, least_value, coalesce(value::text, 'NULL'));
    END IF;
    RETURN value;
END
$$;
