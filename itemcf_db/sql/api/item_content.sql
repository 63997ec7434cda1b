CREATE OR REPLACE VIEW {schema}.item_content AS
SELECT list.item_id, neighbor.neighbor_id, neighbor.similarity, neighbor.weight
FROM {schema}.content_lists list,
     LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id,
                     unnest(list.similarities) AS similarity,
                     unnest(list.weights) AS weight) neighbor;

COMMENT ON VIEW {schema}.item_content IS
    'Each item''s nearest by the cosine of titles and tags, and what liking it adds to them. Fast to filter by item_id.';
