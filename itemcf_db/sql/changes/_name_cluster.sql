-- Keeps a name that the user gives apart from those that each build writes.
CREATE OR REPLACE FUNCTION {schema}._name_cluster()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    IF (NEW.cluster_id, NEW.items) IS DISTINCT FROM (OLD.cluster_id, OLD.items) THEN
        RAISE feature_not_supported USING MESSAGE = 'Only the name of a cluster can be changed.';
    ELSIF NEW.name IS NULL THEN
        DELETE FROM {schema}.own_cluster_names WHERE cluster_id = OLD.cluster_id;
    ELSE
        INSERT INTO {schema}.own_cluster_names VALUES (OLD.cluster_id, NEW.name)
        ON CONFLICT (cluster_id) DO UPDATE SET name = excluded.name;
    END IF;
    RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER keep_names INSTEAD OF UPDATE ON {schema}.clusters
    FOR EACH ROW EXECUTE FUNCTION {schema}._name_cluster();
