-- name: skip_body_checks
-- So that the order of the files does not matter.
SET LOCAL check_function_bodies = off;

-- name: function_ids
SELECT coalesce(array_agg(oid), ARRAY[]::oid[]) FROM pg_proc WHERE pronamespace = to_regnamespace(quote_ident($1));

-- name: outgrown
-- Functions from before ($2) whose arguments are the first few of a new function of the same name.
SELECT old.proname, pg_get_function_identity_arguments(old.oid), pg_get_function_arguments(old.oid),
       pg_get_function_result(old.oid), old.pronargs,
       EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid = old.oid)
FROM pg_proc old JOIN pg_proc new USING (pronamespace, proname)
WHERE pronamespace = to_regnamespace(quote_ident($1)) AND old.oid = ANY ($2::oid[]) AND new.oid <> ALL ($2::oid[])
  AND starts_with(new.proargtypes::text, old.proargtypes::text || ' ');

-- name: drop_outgrown
DROP FUNCTION {schema}.{name}({identity});

-- name: retire
-- A view holds a function by its id, not by its name, so it goes on through the renamed one.
ALTER FUNCTION {schema}.{name}({identity}) RENAME TO {retired};
CREATE OR REPLACE FUNCTION {schema}.{retired}({arguments}) RETURNS {result}
LANGUAGE sql STABLE PARALLEL SAFE
AS $$ SELECT * FROM {schema}.{name}({passed_on}) $$;

-- name: retired
SELECT proname FROM pg_proc
WHERE pronamespace = to_regnamespace(quote_ident($1))
  AND substring(proname FROM '^_(.+)_with_[0-9]+_arguments$') = ANY ($2::text[]);

-- name: drop_replaced_helpers
-- Calls that waited for the upgrade from revision 0001 go on in the old code, which needs these. The lock outlasts them.
LOCK TABLE {schema}.model;
DROP FUNCTION IF EXISTS
    {schema}._liked({schema}.model, {schema}.user_key, {schema}.item_key[], float8[]),
    {schema}._score_terms({schema}.item_key[], float8[], int),
    {schema}._votes({schema}.user_key, {schema}.item_key[], float8[], {schema}.item_key, int, float8);

-- name: drop_title_index
DROP INDEX IF EXISTS {schema}.items_by_title_word;

-- name: drop_trigger_functions
DROP FUNCTION IF EXISTS {names} CASCADE;

-- name: drop_views
DROP VIEW IF EXISTS {names};

-- name: drop_functions
DROP FUNCTION IF EXISTS {names};
