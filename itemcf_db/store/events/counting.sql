-- name: has_uncounted
SELECT EXISTS (SELECT FROM {schema}.uncounted);

-- name: count_the_uncounted
SELECT {schema}._count_the_uncounted();

-- name: describe_kinds
SELECT kind, weight, coalesce(uses_up, weight >= 1 OR weight < 0, false), is_return
FROM {schema}._like_known_kind($1::text[]);

-- name: unknown_kinds
SELECT kind FROM {schema}.event_kinds WHERE weight IS NULL ORDER BY kind;

-- name: learn_kinds
SELECT {schema}._learn_kinds($1::text[]);

-- name: taken_kinds
SELECT {schema}._taken_kinds(has_purchases) FROM {schema}.model;
