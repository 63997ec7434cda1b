-- name: find
SELECT format('%I.%I', n.nspname, c.relname)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT (n.nspname = $2 AND c.relname IN ('ratings', 'events', 'items'))
  AND c.relpersistence <> 't'
  AND c.oid = CASE WHEN to_regclass(quote_ident($1)) IS NULL THEN to_regclass($1) ELSE to_regclass(quote_ident($1)) END;

-- name: relation
SELECT oid::bigint, relkind IN ('r', 'p'),
       (SELECT json_object_agg(attname, attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
       (SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
        WHERE indrelid = c.oid AND indisprimary AND indnkeyatts = 1 AND atttypid IN ('int4'::regtype, 'int8'::regtype))
FROM pg_class c WHERE oid = to_regclass($1);

-- name: members
-- A table with its partitions or children; whether we may put triggers on each; and its columns that lead an index.
WITH RECURSIVE family(oid) AS (
    SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid
)
SELECT format('%I.%I', nspname, relname), relkind IN ('r', 'p') AND has_table_privilege(c.oid, 'TRIGGER'),
       CASE WHEN relkind <> 'p' THEN ARRAY(
           SELECT attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
           WHERE indrelid = c.oid AND indisvalid AND indpred IS NULL) END
FROM family JOIN pg_class c USING (oid) JOIN pg_namespace n ON n.oid = relnamespace ORDER BY 1;
