-- The items whose lists name the target, with its weight there, and the place that a share of the budget must reach.
CREATE OR REPLACE FUNCTION {schema}._naming(model {schema}.model, target {schema}.item_key)
RETURNS TABLE (item_id {schema}.item_key, weight float8, place int, is_next boolean)
LANGUAGE sql STABLE PARALLEL SAFE
AS $$
    WITH built AS (  -- appending nothing unpacks a long list once
        SELECT neighbor_ids || '{{}}' AS ids FROM {schema}.reverse_lists WHERE item_id = target
    ), lists AS (  -- those that a refresh wrote have no digest, and any of them may name it
        SELECT 'neighbor' AS kind, item_id, neighbor_ids, weights FROM {schema}.weight_lists
        WHERE item_id = ANY ((TABLE built)::{schema}.item_key[]) OR digest = 0
        UNION ALL
        SELECT 'content', item_id, neighbor_ids, weights FROM {schema}.content_lists
        WHERE item_id = ANY ((TABLE built)::{schema}.item_key[]) OR digest = 0
        UNION ALL
        SELECT 'next', item_id, neighbor_ids, weights FROM {schema}.next_lists
        WHERE (item_id = ANY ((TABLE built)::{schema}.item_key[]) OR digest = 0) AND model.next_weight > 0
    )
    SELECT item_id, weights[place] * CASE kind WHEN 'content' THEN model.content_weight WHEN 'next' THEN model.next_weight ELSE 1 END,
           CASE WHEN kind = 'content' AND place > 1 THEN 2 * place ELSE place END,  -- content has half of the budget
           kind = 'next'
    FROM lists, array_position(neighbor_ids, target) place WHERE target = ANY (neighbor_ids)
$$;
