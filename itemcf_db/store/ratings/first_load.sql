-- name: lock
LOCK {schema}.ratings NOWAIT;

-- name: is_restorable
-- No settings of the user's own that dropping and making again would lose, or that forbid ALTER TABLE after a write.
SELECT count(*) FILTER (WHERE tgname IN ('log_inserts', 'log_truncates') AND tgenabled = 'O') = 2
       AND NOT bool_or(tgdeferrable)
       AND NOT EXISTS (SELECT FROM pg_index JOIN pg_class index ON index.oid = indexrelid
                       WHERE indrelid = $1::regclass AND (indisreplident OR indisclustered OR reltablespace <> 0))
FROM pg_trigger WHERE tgrelid = $1::regclass;

-- name: layout
SELECT pg_get_constraintdef(key.oid),
       (SELECT pg_get_indexdef(oid) FROM pg_class
        WHERE relnamespace = ratings.relnamespace AND relname = 'ratings_by_item'),
       (SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE tgrelid = ratings.oid AND tgname = 'log_inserts'),
       (SELECT option_value::int FROM pg_options_to_table(ratings.reloptions) WHERE option_name = 'parallel_workers')
FROM pg_class ratings JOIN pg_constraint key ON conrelid = ratings.oid AND contype = 'p'
WHERE ratings.oid = $1::regclass;

-- name: strip
DROP INDEX {schema}.ratings_by_item;
DROP TRIGGER log_inserts ON {schema}.ratings;  -- disabled, it would still spool every row to disk
ALTER TABLE {schema}.ratings DROP CONSTRAINT ratings_pkey, DISABLE TRIGGER log_truncates,
    SET (parallel_workers = {workers});  -- or a sort with so little memory gets no worker
TRUNCATE {schema}.ratings;  -- COPY FREEZE asks for it
SET LOCAL backend_flush_after = '2MB';  -- the disk writes as we go, not all at commit

-- name: restore
SET LOCAL maintenance_work_mem = '24MB';  -- small runs are sorted in cache
ALTER TABLE {schema}.ratings ADD CONSTRAINT ratings_pkey {key};
{by_item};
{on_insert};
ALTER TABLE {schema}.ratings ENABLE TRIGGER log_truncates;
INSERT INTO {schema}.changes (ratings) VALUES ({written});

-- name: reset_workers
ALTER TABLE {schema}.ratings RESET (parallel_workers);
