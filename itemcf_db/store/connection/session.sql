-- name: settings_for_jobs
-- A role's timeouts are meant for its requests. A job may run long, or wait for another job.
SELECT set_config('jit', 'off', $1), set_config('statement_timeout', '0', $1), set_config('lock_timeout', '0', $1),
       set_config('idle_in_transaction_session_timeout', '0', $1), set_config('idle_session_timeout', '0', $1),
       CASE WHEN current_setting('transaction_timeout', true) IS NOT NULL  -- from PostgreSQL 17
            THEN set_config('transaction_timeout', '0', $1) END;

-- name: is_read_only
SELECT current_setting('transaction_read_only')::boolean;

-- name: advisory_lock
SELECT pg_advisory_xact_lock(hashtextextended($1, 0));

-- name: limit_lock_waits
SELECT set_config('lock_timeout', $1, true);
