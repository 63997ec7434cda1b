-- name: without_row_security
SET LOCAL row_security = off;
SELECT FROM ({query}
) q LIMIT 0;

-- name: has_rows
SELECT EXISTS ({query}
);

-- name: holds_rows
SELECT EXISTS (SELECT FROM {schema}.{claims});
