-- Wakes the workers at commit. A transaction that has notified cannot be prepared, so on a server that
-- allows two-phase commit this does nothing, and the workers poll often instead.
CREATE OR REPLACE FUNCTION itemcf._notify()
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    PERFORM pg_notify('itemcf', n.nspname)
    FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
    WHERE t.oid = pg_typeof(NULL::itemcf.model) AND current_setting('max_prepared_transactions') = '0';
END
$$;
