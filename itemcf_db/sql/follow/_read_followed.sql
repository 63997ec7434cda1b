-- A query that reads `source` as ratings. `names` holds its user, item, rating and time columns, '' for none.
-- format() reads a column of any type without running a cast that somebody else has defined.
CREATE OR REPLACE FUNCTION {schema}._read_followed(source text, names text[])
RETURNS text
LANGUAGE plpgsql STABLE
AS $$
DECLARE
    texts text[] := '{{}}';
    name text;
BEGIN
    FOREACH name IN ARRAY names LOOP
        texts := texts || CASE name WHEN '' THEN '''1''::text' ELSE format('format(''%%s'', source.%I)', name) END;
    END LOOP;
    RETURN format('SELECT %s AS user_text, %s AS item_text, %s AS rating_text, %s AS time_text FROM %s source',
                  texts[1], texts[2], texts[3], CASE name WHEN '' THEN 'NULL::text' ELSE texts[4] END, source);
END
$$;
