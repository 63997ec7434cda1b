-- name: exists
SELECT to_regclass($1) IS NOT NULL;

-- name: shape
SELECT u.typbasetype::regtype::text, i.typbasetype::regtype::text, s.low, s.high,
       s.guessed AND newer.counts_events IS NULL
           AND NOT EXISTS (SELECT FROM {schema}.ratings UNION ALL SELECT FROM {schema}.builds),
       newer.counts_events IS TRUE
FROM pg_type u, pg_type i, {schema}.setup s,
     LATERAL (SELECT (to_jsonb(s) ->> 'counts_events')::boolean AS counts_events) newer  -- revision 0001 lacks it
WHERE u.oid = pg_typeof(NULL::{schema}.user_key) AND i.oid = pg_typeof(NULL::{schema}.item_key);

-- name: owner
SELECT pg_get_userbyid(relowner), pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass($1);
