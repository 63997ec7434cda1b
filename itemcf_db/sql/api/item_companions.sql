CREATE OR REPLACE VIEW {schema}.item_companions AS
SELECT list.item_id, neighbor.neighbor_id, neighbor.similarity, neighbor.support
FROM {schema}.basket_lists list,
     LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id,
                     unnest(list.similarities) AS similarity,
                     unnest(list.supports) AS support) neighbor;

COMMENT ON VIEW {schema}.item_companions IS 'What shares baskets with each item, by a damped cosine. Fast to filter by item_id.';
COMMENT ON COLUMN {schema}.item_companions.support IS 'Baskets that held both.';
