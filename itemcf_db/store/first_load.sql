-- name: lock
LOCK {tables} NOWAIT;

-- name: is_restorable
-- No settings of the user's own that dropping and making again would lose, or that forbid ALTER TABLE after a write.
SELECT NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY ($1::regclass[]) AND (tgdeferrable OR tgenabled <> 'O'))
   AND NOT EXISTS (SELECT FROM pg_index JOIN pg_class index ON index.oid = indexrelid
                   WHERE indrelid = ANY ($1::regclass[]) AND (indisreplident OR indisclustered OR reltablespace <> 0));

-- name: layout
-- What to take off and how to put it back. A trigger is dropped: disabled, it would still spool every row to disk.
SELECT string_agg(off, ';'), string_agg(back, ';' ORDER BY step) FROM (
    SELECT 1, format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
           format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
    FROM pg_constraint WHERE conrelid = ANY ($1::regclass[]) AND conname = 'ratings_pkey'
    UNION ALL
    SELECT 2, format('DROP INDEX %s', oid::regclass), pg_get_indexdef(oid)
    FROM pg_index JOIN pg_class ON oid = indexrelid
    WHERE indrelid = ANY ($1::regclass[]) AND relname ~ '^(ratings_by_item|events_by_(pair|guest_basket|guest_item))$'
    UNION ALL
    SELECT 3, format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass), pg_get_triggerdef(oid)
    FROM pg_trigger WHERE tgrelid = ANY ($1::regclass[]) AND tgname ~ '^(log|record|count)_(inserts|truncates)$'
    UNION ALL  -- or a sort with so little memory gets no worker
    SELECT 4, format('ALTER TABLE %s SET (parallel_workers = 1)', oid::regclass),
           format('ALTER TABLE %s RESET (parallel_workers)', oid::regclass)
    FROM pg_class WHERE oid = ANY ($1::regclass[]) AND (reloptions::text ~ 'parallel_workers') IS NOT TRUE
) steps(step, off, back);

-- name: strip
{statements};
TRUNCATE {tables};  -- COPY FREEZE asks for it
SET LOCAL backend_flush_after = '2MB';  -- the disk writes as we go, not all at commit

-- name: restore
SET LOCAL maintenance_work_mem = '24MB';  -- small runs are sorted in cache
{statements};
INSERT INTO {schema}.changes (ratings) VALUES ({written});
