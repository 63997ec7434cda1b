CREATE OR REPLACE FUNCTION {schema}.find_items(text text, n int DEFAULT 10)
RETURNS TABLE (item_id {schema}.item_key, title text)
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 100000 ROWS 10
SET search_path = pg_catalog, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = on
SET gin_fuzzy_search_limit = 0
SET jit = off
AS $$
DECLARE
    most_ranked CONSTANT int := 5000;
    phrase text := {schema}._folded(text);
    words text[] := string_to_array(trim(phrase), ' ');
    beginnings tsquery := (SELECT string_agg(quote_literal(word) || ':*', ' & ') FROM unnest(words::varchar(100)[]) word);
    bare text := regexp_replace(phrase, '^ (the|an?) ', ' ');
    id {schema}.item_key;
    is_an_id boolean;
BEGIN
    PERFORM {schema}._check_count('n', n, 0);
    IF {schema}._fits(text, pg_typeof(coalesce(id, NULL))) THEN  -- coalesce gives a domain's base type
        id := text;
    END IF;
    is_an_id := EXISTS (SELECT FROM {schema}._items() i WHERE i.item_id = id
                        UNION ALL SELECT FROM {schema}.item_stats s WHERE s.item_id = id
                        UNION ALL SELECT FROM {schema}.ratings r WHERE r.item_id = id);
    RETURN QUERY
    SELECT found.item_id, found.title
    FROM (
        SELECT id AS item_id, (SELECT i.title FROM {schema}._items() i WHERE i.item_id = id), 0 AS fit WHERE is_an_id
        UNION ALL
        SELECT i.item_id, i.title,
               CASE WHEN (starts_with(folded, phrase) OR starts_with(folded, bare))  -- which spares most the rest
                         AND phrase IN (folded, {schema}._folded(name), {schema}._folded(article || ' ' || name)) THEN 1
                    WHEN starts_with(folded, phrase) THEN 2
                    WHEN strpos(folded, phrase) > 0 THEN 3
                    WHEN string_to_array(folded, ' ') @> words THEN 4
                    ELSE 5 END
        FROM (SELECT i.item_id, i.title FROM {schema}._items() i
              WHERE {schema}._title_words(i.title) @@ beginnings AND i.item_id IS DISTINCT FROM id AND n > is_an_id::int
              ORDER BY octet_length(i.title), i.item_id LIMIT greatest(n, most_ranked)) i,
             LATERAL (SELECT {schema}._folded(i.title) AS folded OFFSET 0) once,
             -- as in "Matrix, The (1999)"
             LATERAL (SELECT regexp_replace(i.title, '(, (The|An?))?( *[(].*)?$', '') AS name,
                             substring(i.title FROM ', (The|An?)(?: *[(].*)?$') AS article) parts
    ) found
    ORDER BY found.fit, (SELECT s.ratings FROM {schema}.item_stats s WHERE s.item_id = found.item_id) DESC NULLS LAST,
             length(found.title), found.item_id
    LIMIT n;
END
$$;

COMMENT ON FUNCTION {schema}.find_items IS
    'The item with this id, and then those whose titles have words that begin with each of these, best match first.';
