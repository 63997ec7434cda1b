-- name: describe
SELECT * FROM ({query}
) q LIMIT 0;

-- name: type_names
SELECT CASE WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname ELSE 'other' END
FROM unnest($1::oid[]) WITH ORDINALITY given(oid, place) JOIN pg_type USING (oid) ORDER BY place;

-- name: count
SELECT count(*) FROM ({query}
) q;

-- name: first_rows
SELECT * FROM ({query}
) q LIMIT $1;
