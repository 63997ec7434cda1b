-- name: vacuum
-- Without TRUNCATE false, VACUUM would briefly lock readers out.
VACUUM (SKIP_LOCKED, TRUNCATE false) {tables};

-- name: analyze
ANALYZE (SKIP_LOCKED) {tables};

-- name: lift_timeout
SET statement_timeout = 0;

-- name: restore_timeout
SELECT set_config('statement_timeout', $1, false);

-- name: timeout
SHOW statement_timeout;
