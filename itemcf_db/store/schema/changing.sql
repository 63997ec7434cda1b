-- name: current_role
SELECT current_setting('role');

-- name: set_role
SELECT set_config('role', $1, true);
