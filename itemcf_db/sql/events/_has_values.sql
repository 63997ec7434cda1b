-- Whether `ratings` holds anything but 1, to judge by its first rows.
CREATE OR REPLACE FUNCTION {schema}._has_values()
RETURNS boolean
LANGUAGE sql STABLE
AS $$
    SELECT EXISTS (SELECT FROM (SELECT r.rating FROM {schema}.ratings r LIMIT 10000) few WHERE few.rating <> 1)
$$;
