-- Has the owners of some written rows read again soon. A note also claims its row, in case the trigger stores it and
-- it is deleted before that. Unusable rows are only counted.
CREATE OR REPLACE FUNCTION {schema}._note_rows(
    written {schema}.followed_row[], unusable bigint, has_ratings boolean, is_applied boolean
)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    INSERT INTO {schema}.follow_queue (user_id, basket_id, item_id, event_key, is_applied)
    SELECT user_id, CASE WHEN user_id IS NULL THEN basket_id END, CASE WHEN has_ratings AND is_applied THEN item_id END,
           CASE WHEN is_applied AND NOT has_ratings
                THEN {schema}._event_key(user_id, item_id, kind, amount, happened_at, basket_id) END,
           is_applied
    FROM {schema}._remembered(written);
    IF unusable <> 0 THEN
        INSERT INTO {schema}.follow_queue (unusable, is_applied) VALUES (unusable, true);
    END IF;
END
$$;
