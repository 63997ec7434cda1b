-- The trigger on `event_kinds`. It counts again every pair with an event of a changed kind.
CREATE OR REPLACE FUNCTION {schema}._kinds_changed()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET jit = off
AS $$
DECLARE
    kinds text[];
    batch record;
BEGIN
    kinds := ARRAY(SELECT kind FROM (TABLE new_rows EXCEPT TABLE old_rows) changed);
    IF cardinality(kinds) = 0 THEN
        RETURN NULL;
    END IF;
    PERFORM pg_advisory_xact_lock({schema}._kinds_lock());
    -- Other spellings of a kind go along with it, unless they have been given a meaning of their own.
    UPDATE {schema}.event_kinds k SET (weight, uses_up, is_return) = (now.weight, now.uses_up, now.is_return)
    FROM new_rows now JOIN old_rows was USING (kind)
    WHERE {schema}._plain_kind(k.kind) = {schema}._plain_kind(now.kind) AND k.kind NOT IN (SELECT kind FROM new_rows)
      AND (k.weight, k.uses_up, k.is_return) IS NOT DISTINCT FROM (was.weight, was.uses_up, was.is_return);
    FOR batch IN
        SELECT array_agg(user_id) AS users, array_agg(item_id) AS items
        FROM (SELECT *, row_number() OVER () AS number
              FROM (SELECT DISTINCT e.user_id, e.item_id FROM {schema}.events e
                    WHERE e.kind = ANY (kinds) AND (SELECT s.counts_events FROM {schema}.setup s)) pairs) numbered
        GROUP BY number / 60000
    LOOP
        PERFORM {schema}._count_pairs(batch.users, batch.items);
    END LOOP;
    -- The kinds also decide what is in a basket and what counts as an order, for every item.
    INSERT INTO {schema}.changes (ratings) SELECT 0 FROM {schema}.model;
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER count_updates AFTER UPDATE ON {schema}.event_kinds
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._kinds_changed();
