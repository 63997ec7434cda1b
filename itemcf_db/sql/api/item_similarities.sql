CREATE OR REPLACE VIEW {schema}.item_similarities AS
SELECT list.item_id, neighbor.neighbor_id, neighbor.similarity, neighbor.support
FROM {schema}.similarity_lists list,
     LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id,
                     unnest(list.similarities) AS similarity,
                     unnest(list.supports) AS support) neighbor;

COMMENT ON VIEW {schema}.item_similarities IS
    'Each item''s most similar items, by cosine. Fast to filter by item_id.';
COMMENT ON COLUMN {schema}.item_similarities.support IS 'Users who rated both.';
