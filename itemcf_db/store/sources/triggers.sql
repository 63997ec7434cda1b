-- name: function
CREATE OR REPLACE FUNCTION {schema}._follow()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
SET timezone = 'UTC'
SET datestyle = 'ISO, MDY'
SET extra_float_digits = 1
SET lock_timeout = '10ms'
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
AS {body};

-- name: body
-- Whatever goes wrong here, the application's write goes through, and a comparison finds it.
#variable_conflict use_column
DECLARE
    -- A larger statement is left to a comparison, unread. Under a timeout we take at most a tenth of the time left.
    timeout CONSTANT interval := nullif(current_setting('statement_timeout'), '0');
    most_rows CONSTANT int := greatest(0, least(
        10000, 2000 * extract(epoch FROM statement_timestamp() + timeout - clock_timestamp())));
    written int := 0;
    gone {schema}.followed_row[];
    added {schema}.followed_row[];
    present {schema}.followed_row[];
    unusable_gone bigint := 0;
    unusable_added bigint := 0;
    users {schema}.user_key[];
    items {schema}.item_key[];
BEGIN
    BEGIN
        -- What the owner may read could depend on this session, so only the worker's may read it.
        IF row_security_active({table_name}::regclass) OR NOT ({may_read}) THEN
            RETURN NULL;
        ELSIF TG_OP = 'DELETE' THEN
            SELECT count(*) INTO written FROM (SELECT FROM old_rows LIMIT most_rows + 1) few;
        ELSIF TG_OP <> 'TRUNCATE' THEN
            SELECT count(*) INTO written FROM (SELECT FROM new_rows LIMIT most_rows + 1) few;
        END IF;
        IF TG_OP = 'TRUNCATE' OR written > most_rows THEN
            IF TG_OP = 'TRUNCATE' AND NOT EXISTS (SELECT FROM {table}) THEN
                PERFORM {schema}._mirror_truncate({has_ratings}, most_rows);
            END IF;
            INSERT INTO {schema}.follow_queue (wants_all) VALUES (true);
            RETURN NULL;
        ELSIF TG_OP = 'INSERT' THEN
            SELECT {split} INTO added, unusable_added FROM {inserted};
        ELSIF TG_OP = 'DELETE' THEN
            SELECT {split} INTO gone, unusable_gone FROM {deleted};
        ELSE  -- most updates are to other columns, and cancel out
            SELECT {split} INTO gone, unusable_gone FROM {updated_from};
            IF gone IS NULL AND unusable_gone = 0 THEN
                RETURN NULL;
            END IF;
            SELECT {split} INTO added, unusable_added FROM {updated_to};
            IF unusable_added > unusable_gone + 1 THEN  -- only a comparison can tell whether the whole table has gone bad
                INSERT INTO {schema}.follow_queue (wants_all) VALUES (true);
                RETURN NULL;
            END IF;
        END IF;

        -- Reading would make SERIALIZABLE writers of unrelated rows conflict.
        IF current_setting('transaction_isolation') = 'serializable' THEN
            RAISE serialization_failure;
        ELSIF gone || added IS NOT NULL THEN
            -- A pair's rating may go back to an earlier row. A row trigger of the application's may have changed a new one.
            IF {is_quick_to_read} AND ({has_ratings} AND gone IS NOT NULL OR EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgtype & 3 = 1 AND NOT tgisinternal)) THEN
                SELECT array_agg(user_id), array_agg(item_id) INTO users, items FROM unnest(gone || added);
                SELECT CASE WHEN count(*) < 1000 + 50 * written
                            THEN coalesce(array_agg({as_row}) FILTER (WHERE usable AND user_id = ANY (users) AND item_id = ANY (items)),
                                          '{{}}') END
                INTO present FROM {of_users};
            END IF;
            PERFORM {schema}._mirror_write(gone, added, present, {has_ratings});
        END IF;
        PERFORM {schema}._note_rows(gone || added, unusable_added - unusable_gone, {has_ratings}, is_applied => true);
    EXCEPTION WHEN OTHERS THEN
        IF gone || added IS NULL THEN
            INSERT INTO {schema}.follow_queue (wants_all) VALUES (true);
        END IF;
        PERFORM {schema}._note_rows(gone || added, unusable_added - unusable_gone, {has_ratings}, is_applied => false);
    END;
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    RETURN NULL;
END;

-- name: is_small
(SELECT sum(pg_relation_size(member)) FROM unnest({members}::regclass[]) member) <= 32 * 8192;

-- name: body_in_place
SELECT prosrc FROM pg_proc WHERE oid = to_regproc(quote_ident($1) || '._follow');

-- name: in_place
-- The tables that have our triggers, whether those are the four that we make, by row, or disabled.
SELECT format('%I.%I', nspname, relname), count(*) = 4 AND bool_and(tgtype & 1 = 0), bool_or(tgtype & 1 = 1),
       bool_or(tgenabled IN ('D', 'R'))
FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid JOIN pg_namespace n ON n.oid = relnamespace
WHERE tgfoid = to_regproc(quote_ident($1) || '._follow') GROUP BY 1;

-- name: create_trigger
CREATE OR REPLACE TRIGGER {name} AFTER {event} ON {table} {transition} EXECUTE FUNCTION {schema}._follow();

-- name: drop_triggers
-- Dropping a trigger takes the table's owner, but dropping its function takes only us.
DROP FUNCTION {schema}._follow CASCADE;
