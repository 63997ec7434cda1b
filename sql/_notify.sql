-- Wakes the workers at commit. The payload is this schema's name.
CREATE OR REPLACE FUNCTION itemcf._notify()
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM pg_notify('itemcf', n.nspname)
    FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace WHERE t.oid = pg_typeof(NULL::itemcf.model);
END
$$;
