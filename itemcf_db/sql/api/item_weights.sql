CREATE OR REPLACE VIEW {schema}.item_weights AS
SELECT list.item_id, neighbor.neighbor_id, neighbor.weight
FROM {schema}.weight_lists list,
     LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight) neighbor;

COMMENT ON VIEW {schema}.item_weights IS
    'Liking item_id adds weight to the score of neighbor_id. Fast to filter by item_id.';
