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

-- name: given
(SELECT c::text AS given FROM ({query}
) q({aliases}) WHERE c::text <> '') one_column;

-- name: commonest
SELECT given, count(*) FROM {given} GROUP BY 1 ORDER BY 2 DESC LIMIT $1;

-- name: all_between
SELECT NOT EXISTS (
    SELECT FROM {given}
    WHERE CASE WHEN given ~ '^[0-9]{{1,9}}(\.[0-9]*)?$' THEN given::numeric < $1 OR given::numeric >= $2 ELSE true END
) AND EXISTS (SELECT FROM {given});

-- name: mostly_hours
SELECT avg((given ~ $3)::int) > 0.5 FROM (SELECT * FROM {given} LIMIT 1000) first_rows
WHERE CASE WHEN given ~ '^[0-9]{{10}}(\.0*)?$' THEN given::numeric BETWEEN $1 AND $2 END;

-- name: starts_with_a_short_date
SELECT given ~ '^[0-9][0-9]?[-./][0-9][0-9]?[-./]' FROM {given} LIMIT 1;

-- name: date_evidence
-- A two-digit year could be first, so only dates with a whole year count.
SELECT bool_or(given ~ '^(1[3-9]|[23][0-9])[-./][0-9][0-9]?[-./][0-9]{{4}}'),
       bool_or(given ~ '^[0-9][0-9]?[-./](1[3-9]|[23][0-9])[-./][0-9]{{4}}')
FROM {given};
