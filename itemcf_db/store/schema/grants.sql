-- name: privileges
-- Each of our objects, with what others than its owner hold on it. A NULL role with a privilege is PUBLIC.
WITH tables AS (
    SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace(quote_ident($1)) AND relname = ANY ($2::name[])
), ours AS (
    SELECT oid, relname AS name, CASE relkind WHEN 'S' THEN 'sequence' ELSE 'table' END AS kind,
           'TABLE ' || oid::regclass AS target, relowner AS owner, relacl AS acl
    FROM pg_class
    WHERE oid = ANY (ARRAY(
        TABLE tables
        UNION
        SELECT seqrelid FROM pg_depend JOIN pg_sequence ON seqrelid = objid
        WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY (ARRAY(TABLE tables)) AND deptype = 'i'))
    UNION ALL
    SELECT oid, proname, CASE WHEN prosecdef THEN 'privileged function' ELSE 'function' END,
           'FUNCTION ' || oid::regprocedure, proowner, coalesce(proacl, acldefault('f', proowner))
    FROM pg_proc WHERE pronamespace = to_regnamespace(quote_ident($1)) AND proname = ANY ($2::name[])
)
SELECT oid, name, kind, target,
       (SELECT coalesce(json_agg(json_build_array(rolname, privilege_type, is_grantable)), '[]')
        FROM aclexplode(acl) LEFT JOIN pg_roles ON pg_roles.oid = grantee WHERE grantee <> owner)
FROM ours;

-- name: let_in_by_defaults
-- Roles that default privileges allowed to empty our tables, which `grant` never does. In a schema that is not open
-- to all, they got in only if somebody gave them the schema. A writer is known by the one function that `grant` gives.
SELECT DISTINCT rolname
FROM pg_class builds
JOIN pg_default_acl ON defaclrole = relowner AND defaclnamespace IN (0, relnamespace) AND defaclobjtype = 'r',
     LATERAL (SELECT grantee, privilege_type FROM aclexplode(relacl)
              INTERSECT SELECT grantee, privilege_type FROM aclexplode(defaclacl)) held
     LEFT JOIN pg_roles ON pg_roles.oid = grantee
WHERE builds.oid = to_regclass($1) AND privilege_type = 'TRUNCATE' AND grantee <> relowner
  AND has_schema_privilege('public', relnamespace, 'USAGE')
  AND ARRAY['_forget_user'::name] <> ARRAY(
      SELECT proname FROM pg_proc, aclexplode(proacl) given
      WHERE pronamespace = relnamespace AND proname IN ('_forget_user', '_log_changes') AND given.grantee = held.grantee);

-- name: role_exists
SELECT true FROM pg_roles WHERE rolname = $1;

-- name: grant_read
GRANT USAGE ON SCHEMA {schema} TO {role};
GRANT SELECT ON {tables} TO {role};

-- name: grant_write
GRANT INSERT, UPDATE, DELETE ON {schema}.ratings, {schema}.items, {schema}.events, {schema}.event_kinds TO {role};
GRANT UPDATE ON {schema}.clusters TO {role};
GRANT EXECUTE ON FUNCTION {schema}._forget_user TO {role};

-- name: grant
GRANT {privilege} ON {target} TO {role} {option};

-- name: revoke
REVOKE ALL ON {target} FROM {role} CASCADE;
