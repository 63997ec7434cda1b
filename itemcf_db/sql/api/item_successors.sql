CREATE OR REPLACE VIEW {schema}.item_successors AS
SELECT list.item_id, neighbor.neighbor_id, neighbor.weight
FROM {schema}.next_lists list,
     LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight) neighbor;

COMMENT ON VIEW {schema}.item_successors IS
    'How strongly neighbor_id tends to follow item_id. Fast to filter by item_id.';
