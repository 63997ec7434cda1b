-- The words by which a title is found. A revision that changes this, or _folded, must drop the index.
CREATE OR REPLACE FUNCTION {schema}._title_words(title text)
RETURNS tsvector
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    -- The cast cuts a word that would be too long for an index.
    SELECT array_to_tsvector(string_to_array(trim({schema}._folded(left(title, 1000))), ' ')::varchar(100)[])
$$;

CREATE INDEX IF NOT EXISTS items_by_title_word ON {schema}.items USING gin ({schema}._title_words(title))
    WITH (gin_pending_list_limit = 256);  -- kB, which every search reads
