-- The four followed columns of a row, so that a large write of wide rows holds no more than it needs.
CREATE OR REPLACE FUNCTION itemcf._only(source jsonb, names text[])
RETURNS jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
AS $$
BEGIN
    RETURN jsonb_build_object(names[0], source -> names[0], names[1], source -> names[1],
                              names[2], source -> names[2], names[3], source -> names[3]);
END
$$;
