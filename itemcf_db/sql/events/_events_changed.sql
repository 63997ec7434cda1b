-- The trigger on `events`. It counts the changed pairs, now or else at the next refresh, a batch at a time.
CREATE OR REPLACE FUNCTION {schema}._events_changed()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    batch_size CONSTANT int := 60000;
    changed refcursor;
    event record;
    users {schema}.user_key[];
    items {schema}.item_key[];
    kinds text[];
    in_baskets {schema}.item_key[];
    -- A user's new event is noted anyway, as a change of their rating.
    notes_every_basket boolean := TG_OP <> 'INSERT' OR {schema}._has_stars();
BEGIN
    IF current_setting({schema}._counting_flag(), true) = 'on' THEN
        RETURN NULL;
    ELSIF TG_OP = 'INSERT' THEN
        OPEN changed NO SCROLL FOR SELECT * FROM new_rows;
    ELSIF TG_OP = 'DELETE' THEN
        OPEN changed NO SCROLL FOR SELECT * FROM old_rows;
    ELSE
        OPEN changed NO SCROLL FOR  -- by name, since the user may have added a column that cannot be compared
        WITH before AS (SELECT user_id, item_id, kind, amount, happened_at, basket_id FROM old_rows),
             after AS (SELECT user_id, item_id, kind, amount, happened_at, basket_id FROM new_rows)
        (TABLE before EXCEPT ALL TABLE after) UNION ALL (TABLE after EXCEPT ALL TABLE before);
    END IF;
    LOOP
        users := '{{}}';
        items := '{{}}';
        kinds := '{{}}';
        in_baskets := '{{}}';
        WHILE cardinality(items) < batch_size LOOP
            FETCH changed INTO event;
            EXIT WHEN NOT FOUND;
            users := array_append(users, event.user_id);
            items := array_append(items, event.item_id);
            kinds := array_append(kinds, event.kind);
            IF event.basket_id IS NOT NULL AND (event.user_id IS NULL OR notes_every_basket) THEN
                in_baskets := array_append(in_baskets, event.item_id);
            END IF;
        END LOOP;
        EXIT WHEN cardinality(items) = 0;
        IF NOT {schema}._try_to_count(users, items, kinds, most_ratings => 10000) THEN
            INSERT INTO {schema}.uncounted SELECT DISTINCT * FROM unnest(users, items, kinds);
        END IF;
        PERFORM {schema}._note_changes(cardinality(in_baskets), NULL, in_baskets, NULL, NULL);
    END LOOP;
    CLOSE changed;
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER count_inserts AFTER INSERT ON {schema}.events
    REFERENCING NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._events_changed();
CREATE OR REPLACE TRIGGER count_updates AFTER UPDATE ON {schema}.events
    REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows EXECUTE FUNCTION {schema}._events_changed();
CREATE OR REPLACE TRIGGER count_deletes AFTER DELETE ON {schema}.events
    REFERENCING OLD TABLE AS old_rows EXECUTE FUNCTION {schema}._events_changed();
