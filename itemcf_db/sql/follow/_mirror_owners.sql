-- The one operation of following: make what we hold of these users and guests' baskets equal to `given`, which is all
-- of their usable rows in the source. It is safe to repeat, in any order. `notes` are their rows in the queue.
CREATE OR REPLACE FUNCTION {schema}._mirror_owners(
    users {schema}.user_key[], baskets text[], given {schema}.followed_row[], notes {schema}.follow_queue[],
    has_ratings boolean
)
RETURNS void
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
AS $$
DECLARE
    source {schema}.followed_row[] := ARRAY(SELECT r FROM {schema}._remembered(given) r);
    claimed_pairs {schema}.followed_row[];
    claimed_keys bigint[];
BEGIN
    WITH owned AS (
        DELETE FROM {schema}.followed_owners WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM {schema}.followed_owners WHERE user_id = ANY (users)
            UNION ALL SELECT ctid FROM {schema}.followed_owners WHERE user_id IS NULL AND basket_id = ANY (baskets)))
        RETURNING *
    )
    SELECT ARRAY(SELECT (user_id, item_id, NULL, NULL, NULL, NULL, NULL)::{schema}.followed_row
                 FROM (SELECT user_id, unnest(item_ids) AS item_id FROM owned
                       UNION ALL SELECT user_id, item_id FROM unnest(notes) WHERE item_id IS NOT NULL) pairs),
           ARRAY(SELECT unnest(event_keys) FROM owned UNION ALL SELECT event_key FROM unnest(notes) WHERE event_key IS NOT NULL)
    INTO claimed_pairs, claimed_keys;

    IF has_ratings THEN
        PERFORM {schema}._mirror_ratings(source, claimed_pairs, keeps_later => false);
    END IF;
    -- Also for ratings, since the source may have been followed as events beside them before.
    PERFORM {schema}._mirror_events(CASE WHEN NOT has_ratings THEN source END, claimed_keys, ARRAY(
        SELECT ctid FROM {schema}.events WHERE user_id = ANY (users)
        UNION ALL SELECT ctid FROM {schema}.events WHERE user_id IS NULL AND basket_id = ANY (baskets)));

    INSERT INTO {schema}.followed_owners (user_id, basket_id, source_hash, stored_hash, item_ids, event_keys)
    SELECT user_id, guest_basket, source_hash,
           CASE WHEN user_id IS NOT NULL
                THEN (SELECT sum(key) FROM {schema}._stored_keys(has_ratings) k WHERE k.user_id = owner.user_id)
                ELSE (SELECT sum(key) FROM {schema}._stored_keys(has_ratings) k
                      WHERE k.user_id IS NULL AND k.basket_id = owner.guest_basket) END,
           item_ids, event_keys
    FROM (SELECT user_id, guest_basket, sum(key) AS source_hash,
                 array_agg(item_id) FILTER (WHERE has_ratings) AS item_ids,
                 array_agg(key) FILTER (WHERE NOT has_ratings) AS event_keys
          FROM (SELECT user_id, CASE WHEN user_id IS NULL THEN basket_id END AS guest_basket, item_id,
                       {schema}._event_key(user_id, item_id, kind, amount, happened_at, basket_id) AS key
                FROM unnest(source)) keyed
          GROUP BY user_id, guest_basket) owner;
END
$$;
