--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: itemcf; Type: SCHEMA; Schema: -; Owner: old_owner
--

CREATE SCHEMA itemcf;


ALTER SCHEMA itemcf OWNER TO old_owner;

--
-- Name: reports; Type: SCHEMA; Schema: -; Owner: old_analyst
--

CREATE SCHEMA reports;


ALTER SCHEMA reports OWNER TO old_analyst;

--
-- Name: item_key; Type: DOMAIN; Schema: itemcf; Owner: old_owner
--

CREATE DOMAIN itemcf.item_key AS text;


ALTER DOMAIN itemcf.item_key OWNER TO old_owner;

--
-- Name: contribution; Type: TYPE; Schema: itemcf; Owner: old_owner
--

CREATE TYPE itemcf.contribution AS (
	item_id itemcf.item_key,
	contribution double precision,
	kind text,
	rating double precision,
	weight double precision
);


ALTER TYPE itemcf.contribution OWNER TO old_owner;

--
-- Name: user_key; Type: DOMAIN; Schema: itemcf; Owner: old_owner
--

CREATE DOMAIN itemcf.user_key AS bigint;


ALTER DOMAIN itemcf.user_key OWNER TO old_owner;

--
-- Name: followed_change; Type: TYPE; Schema: itemcf; Owner: old_owner
--

CREATE TYPE itemcf.followed_change AS (
	user_id itemcf.user_key,
	item_id itemcf.item_key,
	rating double precision,
	rated_at timestamp with time zone,
	copies bigint
);


ALTER TYPE itemcf.followed_change OWNER TO old_owner;

--
-- Name: prediction; Type: TYPE; Schema: itemcf; Owner: old_owner
--

CREATE TYPE itemcf.prediction AS (
	rating double precision,
	source text,
	neighbors integer
);


ALTER TYPE itemcf.prediction OWNER TO old_owner;

--
-- Name: recommendation; Type: TYPE; Schema: itemcf; Owner: old_owner
--

CREATE TYPE itemcf.recommendation AS (
	rank integer,
	item_id itemcf.item_key,
	score double precision,
	source text
);


ALTER TYPE itemcf.recommendation OWNER TO old_owner;

--
-- Name: similar_item; Type: TYPE; Schema: itemcf; Owner: old_owner
--

CREATE TYPE itemcf.similar_item AS (
	rank integer,
	item_id itemcf.item_key,
	similarity double precision,
	support integer
);


ALTER TYPE itemcf.similar_item OWNER TO old_owner;

--
-- Name: _apply_backlog(); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._apply_backlog() RETURNS void
    LANGUAGE plpgsql
    SET lock_timeout TO '20ms'
    SET jit TO 'off'
    AS $$
DECLARE
    batch record;
    pair record;
BEGIN
    FOR batch IN
        SELECT array_agg(ctid) AS places, array_agg(change) AS changes
        FROM (SELECT ctid, change, row_number() OVER () AS number
              FROM (SELECT ctid, change FROM "itemcf".follow_backlog
                    WHERE EXISTS (SELECT FROM "itemcf".followed WHERE copied) FOR UPDATE SKIP LOCKED) free) numbered
        GROUP BY number / 10000 ORDER BY number / 10000
    LOOP
        BEGIN
            DELETE FROM "itemcf".follow_backlog WHERE ctid = ANY (batch.places);
            PERFORM "itemcf"._apply_followed(batch.changes);
        EXCEPTION WHEN lock_not_available OR deadlock_detected OR integrity_constraint_violation THEN
            FOR pair IN
                SELECT array_agg(ctid) AS places, array_agg(change) AS changes, sum((change).copies) AS copies
                FROM "itemcf".follow_backlog WHERE ctid = ANY (batch.places)
                GROUP BY (change).user_id, (change).item_id
            LOOP
                BEGIN
                    DELETE FROM "itemcf".follow_backlog WHERE ctid = ANY (pair.places);
                    PERFORM "itemcf"._apply_followed(pair.changes);
                EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
                    NULL;
                WHEN integrity_constraint_violation THEN
                    DELETE FROM "itemcf".follow_backlog WHERE ctid = ANY (pair.places);
                    PERFORM "itemcf"._apply_followed(ARRAY[(NULL, NULL, NULL, NULL, pair.copies)::"itemcf".followed_change]);
                END;
            END LOOP;
        END;
    END LOOP;
END
$$;


ALTER FUNCTION itemcf._apply_backlog() OWNER TO old_owner;

--
-- Name: _apply_followed(itemcf.followed_change[]); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._apply_followed(changes itemcf.followed_change[]) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $$
DECLARE
    emptied tid[];
BEGIN
    -- Writers of one pair take turns here, and so see each other's rows below. The pair's row with no rating
    -- is only this lock. It is updated, not just locked, so that a stale snapshot fails instead of misreading.
    INSERT INTO "itemcf".followed_rows AS f (user_id, item_id, copies)
    SELECT DISTINCT c.user_id, c.item_id, 0 FROM unnest(changes) c WHERE c.user_id IS NOT NULL ORDER BY 1, 2
    ON CONFLICT ON CONSTRAINT followed_rows_key DO UPDATE SET copies = 0;

    WITH counted AS (
        INSERT INTO "itemcf".followed_rows AS f (user_id, item_id, rating, rated_at, copies)
        -- Unusable rows are counted per backend, so that their writers do not queue for one counter.
        SELECT c.user_id, c.item_id, CASE WHEN c.user_id IS NULL THEN pg_backend_pid() % 4096 ELSE c.rating END,
               c.rated_at, sum(c.copies)
        FROM unnest(changes) WITH ORDINALITY c
        GROUP BY 1, 2, 3, 4 ORDER BY max(c.ordinality)
        ON CONFLICT ON CONSTRAINT followed_rows_key DO UPDATE
        SET copies = f.copies + excluded.copies,
            arrival = CASE WHEN excluded.copies > 0 THEN excluded.arrival ELSE f.arrival END
        RETURNING f.ctid, f.copies, f.user_id, f.item_id
    )
    -- A count below zero is kept only while its insert may be in the backlog. Otherwise the user was forgotten.
    SELECT array_agg(c.ctid) INTO emptied FROM counted c
    WHERE c.user_id IS NOT NULL
      AND (c.copies = 0 OR c.copies < 0 AND NOT EXISTS (
               SELECT FROM "itemcf".follow_backlog b WHERE (b.change).user_id = c.user_id AND (b.change).item_id = c.item_id));
    IF emptied IS NOT NULL THEN
        DELETE FROM "itemcf".followed_rows WHERE ctid = ANY (emptied);
    END IF;

    WITH latest AS (
        SELECT pair.*, best.rating, best.rated_at
        FROM (SELECT DISTINCT c.user_id, c.item_id FROM unnest(changes) c WHERE c.user_id IS NOT NULL) pair
        LEFT JOIN LATERAL (
            SELECT f.rating, f.rated_at FROM "itemcf".followed_rows f
            WHERE f.user_id = pair.user_id AND f.item_id = pair.item_id AND f.copies > 0
            ORDER BY f.rated_at DESC NULLS LAST, f.arrival DESC LIMIT 1
        ) best ON true
    ), gone AS (
        DELETE FROM "itemcf".ratings r USING latest
        WHERE latest.rating IS NULL AND r.user_id = latest.user_id AND r.item_id = latest.item_id
    ), unlocked AS (
        DELETE FROM "itemcf".followed_rows f USING latest
        WHERE latest.rating IS NULL AND f.user_id = latest.user_id AND f.item_id = latest.item_id AND f.rating IS NULL
    )
    INSERT INTO "itemcf".ratings (user_id, item_id, rating, rated_at)
    SELECT * FROM latest WHERE rating IS NOT NULL
    ON CONFLICT (user_id, item_id) DO UPDATE SET rating = excluded.rating, rated_at = excluded.rated_at;
END
$$;


ALTER FUNCTION itemcf._apply_followed(changes itemcf.followed_change[]) OWNER TO old_owner;

--
-- Name: _as_rating(text, text, text, timestamp with time zone); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._as_rating(user_text text, item_text text, rating_text text, at timestamp with time zone) RETURNS TABLE(user_id itemcf.user_key, item_id itemcf.item_key, rating double precision, rated_at timestamp with time zone)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
    -- coalesce with an untyped NULL gives a domain's base type.
    SELECT CASE WHEN usable THEN user_text::"itemcf".user_key END, CASE WHEN usable THEN item_text::"itemcf".item_key END,
           CASE WHEN usable THEN rating_text::float8 END, CASE WHEN usable THEN at END
    FROM (
        SELECT "itemcf"._fits(user_text, pg_typeof(coalesce(NULL::"itemcf".user_key, NULL)))
           AND "itemcf"._fits(item_text, pg_typeof(coalesce(NULL::"itemcf".item_key, NULL)))
           AND CASE WHEN rating_text ~ '^-?[0-9]{1,15}(\.[0-9]{1,200})?(e-[0-9]{1,2})?$'
                    THEN rating_text::float8 BETWEEN coalesce((SELECT low FROM "itemcf".setup), -1e15)
                                                 AND coalesce((SELECT high FROM "itemcf".setup), 1e15)
               END AS usable
        OFFSET 0
    ) checked
$_$;


ALTER FUNCTION itemcf._as_rating(user_text text, item_text text, rating_text text, at timestamp with time zone) OWNER TO old_owner;

--
-- Name: _as_time(text); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._as_time(given text) RETURNS timestamp with time zone
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
    SELECT CASE WHEN given !~ '^-?[0-9.]*$' THEN given::timestamptz
                WHEN given = '' THEN NULL
                WHEN given::float8 BETWEEN -1e10 AND 1e11 THEN to_timestamp(given::float8)
                WHEN given::float8 BETWEEN 1e11 AND 1e14 THEN to_timestamp(given::float8 / 1e3) END
$_$;


ALTER FUNCTION itemcf._as_time(given text) OWNER TO old_owner;

--
-- Name: _check_count(text, integer, integer); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._check_count(name text, value integer, least_value integer) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
    AS $$
BEGIN
    IF value IS NULL OR value < least_value THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s must be %s or more, not %s.', name, least_value, coalesce(value::text, 'NULL'));
    END IF;
    RETURN value;
END
$$;


ALTER FUNCTION itemcf._check_count(name text, value integer, least_value integer) OWNER TO old_owner;

--
-- Name: _fits(text, regtype); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._fits(id text, id_type regtype) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $_$
    SELECT CASE id_type
        WHEN 'bigint'::regtype THEN
            CASE WHEN id ~ '^(0|-?[1-9][0-9]{0,18})$'
                 THEN id::numeric BETWEEN -9223372036854775808 AND 9223372036854775807 ELSE false END
        WHEN 'uuid'::regtype THEN id ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
        ELSE octet_length(id) BETWEEN 1 AND 1000
    END
$_$;


ALTER FUNCTION itemcf._fits(id text, id_type regtype) OWNER TO old_owner;

--
-- Name: _fold_changes(integer); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._fold_changes(log_limit integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    -- Reading the log would make SERIALIZABLE writers conflict with each other, so they look only now and then.
    IF current_setting('transaction_isolation') = 'serializable' AND random() > 0.001 THEN
        RETURN;
    END IF;
    IF (SELECT max(change_id) - min(change_id) FROM "itemcf".changes) > log_limit THEN
        BEGIN
            WITH folded AS (
                DELETE FROM "itemcf".changes
                WHERE change_id = ANY (ARRAY(SELECT change_id FROM "itemcf".changes FOR UPDATE SKIP LOCKED))
                RETURNING ratings, changed_at
            )
            INSERT INTO "itemcf".changes (ratings, changed_at)
            SELECT sum(ratings), min(changed_at) FROM folded HAVING count(*) > 0;
        EXCEPTION WHEN serialization_failure THEN
            NULL;  -- someone else has just taken those rows
        END;
    END IF;
END
$$;


ALTER FUNCTION itemcf._fold_changes(log_limit integer) OWNER TO old_owner;

--
-- Name: _follow(); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._follow() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "TimeZone" TO 'UTC'
    SET "DateStyle" TO 'ISO'
    SET extra_float_digits TO '1'
    SET lock_timeout TO '50ms'
    SET plan_cache_mode TO 'force_generic_plan'
    SET jit TO 'off'
    AS $_$
DECLARE
    copies int;
    source text;
    written bigint;
    given record;
    changes "itemcf".followed_change[];
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        SELECT array_agg((c.user_id, c.item_id, c.rating, c.rated_at, -c.copies)::"itemcf".followed_change) INTO changes
        FROM (SELECT f.user_id, f.item_id, f.rating, f.rated_at, f.copies FROM "itemcf".followed_rows f WHERE f.copies <> 0
              UNION ALL SELECT (change).* FROM "itemcf".follow_backlog) c;
    END IF;
    -- An old row counts -1, and a new one +1.
    FOREACH copies IN ARRAY CASE TG_OP WHEN 'INSERT' THEN '{1}' WHEN 'DELETE' THEN '{-1}'
                                       WHEN 'UPDATE' THEN '{-1, 1}' ELSE '{}' END::int[] LOOP
        source := CASE WHEN TG_LEVEL = 'ROW' THEN CASE copies WHEN 1 THEN '(SELECT ($2).*)' ELSE '(SELECT ($1).*)' END
                       ELSE CASE copies WHEN 1 THEN 'new_rows' ELSE 'old_rows' END END;
        BEGIN
            -- Only this small query is planned anew for each write.
            EXECUTE 'SELECT array_agg(user_text) AS users, array_agg(item_text) AS items,
                            array_agg(rating_text) AS ratings, array_agg(time_text) AS times
                     FROM (' || "itemcf"._read_followed(source, TG_ARGV) || ') texts'
            INTO given USING OLD, NEW;
            changes := changes || ARRAY(
                SELECT (parsed.user_id, parsed.item_id, parsed.rating, parsed.rated_at, copies)::"itemcf".followed_change
                FROM unnest(given.users, given.items, given.ratings, given.times) texts(u, i, r, t),
                     "itemcf"._as_rating(texts.u, texts.i, texts.r, "itemcf"._as_time(texts.t)) parsed);
        EXCEPTION WHEN data_exception OR undefined_column THEN  -- the table has changed under us
            EXECUTE 'SELECT count(*) FROM ' || source || ' source' INTO written USING OLD, NEW;
            changes := changes || (NULL, NULL, NULL, NULL, copies * written)::"itemcf".followed_change;
        END;
    END LOOP;
    IF TG_OP = 'UPDATE' THEN  -- most updates are to other columns, and cancel out
        changes := ARRAY(
            SELECT (c.user_id, c.item_id, c.rating, c.rated_at, sum(c.copies))::"itemcf".followed_change
            FROM unnest(changes) c GROUP BY c.user_id, c.item_id, c.rating, c.rated_at HAVING sum(c.copies) <> 0);
    END IF;
    IF coalesce(cardinality(changes), 0) = 0 THEN
        RETURN NULL;
    END IF;

    -- Reading our tables would make SERIALIZABLE writers of unrelated rows conflict.
    IF current_setting('transaction_isolation') <> 'serializable' THEN
        BEGIN
            IF EXISTS (SELECT FROM "itemcf".followed WHERE copied) THEN
                PERFORM "itemcf"._apply_followed(changes);
                RETURN NULL;
            END IF;
        EXCEPTION WHEN OTHERS THEN
            NULL;
        END;
    END IF;
    INSERT INTO "itemcf".follow_backlog SELECT unnest(changes);
    PERFORM "itemcf"._notify();
    RETURN NULL;
END
$_$;


ALTER FUNCTION itemcf._follow() OWNER TO old_owner;

--
-- Name: _forget_user(itemcf.user_key); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._forget_user(rater itemcf.user_key) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    removed bigint;
BEGIN
    DELETE FROM "itemcf".ratings r WHERE r.user_id = rater;
    GET DIAGNOSTICS removed = ROW_COUNT;
    DELETE FROM "itemcf".followed_rows f WHERE f.user_id = rater;
    DELETE FROM "itemcf".follow_backlog b WHERE (b.change).user_id = rater;
    INSERT INTO "itemcf".changes (ratings) VALUES (0);
    PERFORM "itemcf"._notify();
    RETURN removed;
END
$$;


ALTER FUNCTION itemcf._forget_user(rater itemcf.user_key) OWNER TO old_owner;

--
-- Name: _history(itemcf.user_key, itemcf.item_key[], double precision[]); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._history(rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[]) RETURNS TABLE(item_id itemcf.item_key, rating double precision, rated_at timestamp with time zone)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT r.item_id, r.rating, r.rated_at FROM "itemcf".ratings r WHERE r.user_id = rater
    UNION ALL
    SELECT unnest(basket), unnest(basket_ratings), NULL WHERE basket IS NOT NULL
$$;


ALTER FUNCTION itemcf._history(rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[]) OWNER TO old_owner;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: model; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.model (
    only_row boolean DEFAULT true NOT NULL,
    feedback text NOT NULL,
    centering text NOT NULL,
    estimator text NOT NULL,
    neighbors integer,
    damping double precision NOT NULL,
    score_budget integer NOT NULL,
    global_mean double precision NOT NULL,
    low double precision NOT NULL,
    high double precision NOT NULL,
    preference_low double precision NOT NULL,
    preference_high double precision NOT NULL,
    drift bigint NOT NULL,
    requested jsonb NOT NULL,
    CONSTRAINT model_only_row_check CHECK (only_row)
);


ALTER TABLE itemcf.model OWNER TO old_owner;

--
-- Name: TABLE model; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.model IS 'What queries need to know of the served model. Empty before the first build.';


--
-- Name: COLUMN model.drift; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.model.drift IS 'Ratings changed since the last full build.';


--
-- Name: COLUMN model.requested; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.model.requested IS 'The settings as given, which a build with no settings repeats.';


--
-- Name: _liked(itemcf.model, itemcf.user_key, itemcf.item_key[], double precision[]); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._liked(model itemcf.model, rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], OUT rated itemcf.item_key[], OUT item_ids itemcf.item_key[], OUT preferences double precision[]) RETURNS record
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $$
BEGIN
    SELECT array_agg(h.item_id), array_agg(h.item_id) FILTER (WHERE h.preference > 0),
           array_agg(h.preference) FILTER (WHERE h.preference > 0)
    INTO rated, item_ids, preferences
    FROM (SELECT item_id, "itemcf"._preference(model, rating) AS preference
          FROM "itemcf"._history(rater, basket, basket_ratings) OFFSET 0) h;
    IF cardinality(item_ids) > 400 THEN
        SELECT array_agg(best.item_id), array_agg(best.preference) INTO item_ids, preferences
        FROM (SELECT item_id, "itemcf"._preference(model, rating) AS preference
              FROM "itemcf"._history(rater, basket, basket_ratings)
              ORDER BY preference DESC, rated_at DESC NULLS LAST, item_id LIMIT 400) best;
    END IF;
END
$$;


ALTER FUNCTION itemcf._liked(model itemcf.model, rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], OUT rated itemcf.item_key[], OUT item_ids itemcf.item_key[], OUT preferences double precision[]) OWNER TO old_owner;

--
-- Name: _log_changes(); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._log_changes() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
DECLARE
    log_limit CONSTANT int := 50000;
    changed bigint;
    users "itemcf".user_key[];
    items "itemcf".item_key[];
BEGIN
    IF TG_OP = 'INSERT' THEN
        SELECT count(*) INTO changed FROM new_rows;
        SELECT array_agg(user_id), array_agg(item_id) INTO users, items FROM new_rows WHERE changed <= log_limit;
    ELSIF TG_OP = 'DELETE' THEN
        SELECT count(*) INTO changed FROM old_rows;
        SELECT array_agg(user_id), array_agg(item_id) INTO users, items FROM old_rows WHERE changed <= log_limit;
    ELSIF TG_OP = 'UPDATE' THEN
        -- Set operations, since a join planned for one row would be reused for a million.
        WITH pairs AS (
            SELECT DISTINCT user_id, item_id
            FROM (SELECT user_id, item_id, rating FROM old_rows
                  UNION ALL SELECT user_id, item_id, rating FROM new_rows) versions
            GROUP BY user_id, item_id, rating HAVING count(*) = 1
        )
        SELECT (SELECT count(*) FROM pairs), array_agg(user_id), array_agg(item_id) INTO changed, users, items
        FROM (SELECT * FROM pairs LIMIT log_limit) listed;
    ELSE
        SELECT greatest(1, (SELECT sum(s.ratings) FROM "itemcf".item_stats s)) INTO changed;
    END IF;

    IF changed = 0 THEN
        RETURN NULL;
    ELSIF changed > log_limit OR TG_OP = 'TRUNCATE' THEN
        INSERT INTO "itemcf".changes (ratings) VALUES (changed);
    ELSE
        INSERT INTO "itemcf".changes (user_id, item_id) SELECT unnest(users), unnest(items);
    END IF;
    PERFORM "itemcf"._fold_changes(log_limit), "itemcf"._notify();
    RETURN NULL;
END
$$;


ALTER FUNCTION itemcf._log_changes() OWNER TO old_owner;

--
-- Name: _model(boolean); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._model(needs_ratings boolean DEFAULT false) RETURNS itemcf.model
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $$
DECLARE
    model "itemcf".model;
BEGIN
    SELECT * INTO model FROM "itemcf".model m WHERE m.only_row;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'There is no model yet. Run `itemcf build`, or build() in Python.';
    ELSIF needs_ratings AND model.feedback = 'implicit' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'The model was built on implicit feedback, so there is no rating to predict. '
                      'Use recommend, or build with feedback "explicit" if the values are ratings.';
    END IF;
    RETURN model;
END
$$;


ALTER FUNCTION itemcf._model(needs_ratings boolean) OWNER TO old_owner;

--
-- Name: _notify(); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._notify() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_notify('itemcf', n.nspname)
    FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
    WHERE t.oid = pg_typeof(NULL::"itemcf".model) AND current_setting('max_prepared_transactions') = '0';
END
$$;


ALTER FUNCTION itemcf._notify() OWNER TO old_owner;

--
-- Name: _prediction(itemcf.model, itemcf.user_key, itemcf.item_key[], double precision[], double precision, double precision, itemcf.item_key); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._prediction(model itemcf.model, rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], user_baseline double precision, user_center double precision, target itemcf.item_key) RETURNS TABLE(rating double precision, source text, neighbors integer, origin double precision, total_weight double precision, unclipped double precision)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT least(greatest(answer.unclipped, model.low), model.high),
           CASE WHEN votes.neighbors > 0 THEN 'neighbors' ELSE 'baseline' END,
           votes.neighbors, start.origin, votes.total_weight, answer.unclipped
    FROM (
        SELECT count(*)::int AS neighbors,
               sum(v.similarity * v.vote) AS weighted_sum,
               sum(v.similarity) + model.damping AS total_weight
        FROM "itemcf"._votes(rater, basket, basket_ratings, target, model.neighbors, user_center) v
    ) votes
    LEFT JOIN "itemcf".item_stats item ON item.item_id = target,
    LATERAL (
        SELECT CASE WHEN votes.neighbors = 0 THEN user_baseline + coalesce(item.bias, 0)
                    WHEN model.estimator = 'offset' THEN user_center + item.center
                    ELSE 0 END AS origin
    ) start,
    LATERAL (SELECT start.origin + coalesce(votes.weighted_sum / votes.total_weight, 0) AS unclipped) answer
$$;


ALTER FUNCTION itemcf._prediction(model itemcf.model, rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], user_baseline double precision, user_center double precision, target itemcf.item_key) OWNER TO old_owner;

--
-- Name: _preference(itemcf.model, double precision); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._preference(model itemcf.model, rating double precision) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $$
    SELECT CASE WHEN model.feedback = 'implicit' OR rating >= model.preference_high THEN 1
                WHEN rating <= model.preference_low THEN 0
                ELSE 1 - ((model.preference_high - rating) / (model.preference_high - model.preference_low)) ^ 2 END
$$;


ALTER FUNCTION itemcf._preference(model itemcf.model, rating double precision) OWNER TO old_owner;

--
-- Name: _read_followed(text, text[]); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._read_followed(source text, names text[]) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    texts text[] := '{}';
    name text;
BEGIN
    FOREACH name IN ARRAY names LOOP
        texts := texts || CASE name WHEN '' THEN '''1''::text' ELSE format('format(''%%s'', source.%I)', name) END;
    END LOOP;
    RETURN format('SELECT %s AS user_text, %s AS item_text, %s AS rating_text, %s AS time_text FROM %s source',
                  texts[1], texts[2], texts[3], CASE name WHEN '' THEN 'NULL::text' ELSE texts[4] END, source);
END
$$;


ALTER FUNCTION itemcf._read_followed(source text, names text[]) OWNER TO old_owner;

--
-- Name: _recommend(itemcf.user_key, itemcf.item_key[], double precision[], integer, itemcf.item_key[], itemcf.item_key[], text[], integer, boolean, text); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._recommend(rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], n integer, include itemcf.item_key[], exclude itemcf.item_key[], any_tags text[], max_per_cluster integer, fill boolean, rank_by text) RETURNS SETOF itemcf.recommendation
    LANGUAGE plpgsql STABLE COST 50000 ROWS 10 PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET enable_mergejoin TO 'off'
    AS $$
DECLARE
    model "itemcf".model := "itemcf"._model(needs_ratings => rank_by = 'rating');
    wanted int := "itemcf"._check_count('n', n, 0);
    liked record := "itemcf"._liked(model, rater, basket, basket_ratings);
    barred "itemcf".item_key[] := array_remove(exclude, NULL) || liked.rated;
    filtered boolean := any_tags IS NOT NULL OR max_per_cluster IS NOT NULL
                        OR EXISTS (SELECT FROM "itemcf".items i WHERE NOT i.available);
    -- With nothing to filter out below, the sort need only find the first n.
    depth int := CASE WHEN NOT filtered THEN wanted END;
    shunned "itemcf".item_key[];
    taken_clusters int[] := '{}';
    cluster int;
    terms record;
    candidates refcursor;
    stage text;
    pick "itemcf".recommendation := ROW(0, NULL, NULL, NULL);
BEGIN
    IF rank_by IS NULL OR rank_by NOT IN ('relevance', 'rating') THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('rank_by must be relevance or rating, not %L.', rank_by);
    END IF;
    max_per_cluster := CASE WHEN max_per_cluster IS NOT NULL
                            THEN "itemcf"._check_count('max_per_cluster', max_per_cluster, 1) END;

    FOREACH stage IN ARRAY CASE WHEN rank_by = 'rating' THEN '{rating}'
                                WHEN fill IS FALSE THEN '{neighbors}'
                                ELSE '{neighbors, popular, shunned}' END::text[] LOOP
        EXIT WHEN pick.rank = wanted;
        IF stage = 'neighbors' THEN
            OPEN candidates NO SCROLL FOR
            SELECT scored.id, scored.score, 'neighbors'
            FROM (SELECT t.neighbor_id AS id, sum(t.preference * t.weight) AS score
                  FROM "itemcf"._score_terms(liked.item_ids, liked.preferences, model.score_budget) t
                  GROUP BY t.neighbor_id OFFSET 0) scored
            WHERE scored.score > 0 AND scored.id NOT IN (SELECT unnest(barred))
              AND (include IS NULL OR scored.id IN (SELECT unnest(include)))
            ORDER BY scored.score DESC, scored.id
            LIMIT depth;
        ELSIF stage = 'rating' THEN
            terms := "itemcf"._user_terms(model, rater, basket, basket_ratings);
            OPEN candidates NO SCROLL FOR
            SELECT s.item_id, p.rating, p.source
            FROM "itemcf".item_stats s,
                 LATERAL "itemcf"._prediction(model, rater, basket, basket_ratings, terms.baseline, terms.center, s.item_id) p
            WHERE s.item_id NOT IN (SELECT unnest(barred))
              AND (include IS NULL OR s.item_id IN (SELECT unnest(include)))
              AND (fill IS NOT FALSE OR p.neighbors > 0)
            ORDER BY p.unclipped DESC, s.item_id
            LIMIT depth;
        ELSE
            -- The close neighbours of disliked items go last, however popular they are.
            shunned := coalesce(shunned, ARRAY(
                SELECT near.id
                FROM "itemcf"._history(rater, basket, basket_ratings) h
                JOIN "itemcf".weight_lists list USING (item_id),
                     unnest(list.neighbor_ids[:10], list.weights[:10]) near(id, weight)
                WHERE "itemcf"._preference(model, h.rating) = 0 AND near.weight > 0
            ));
            OPEN candidates NO SCROLL FOR
            SELECT s.item_id, 0::float8, 'popular'
            FROM "itemcf".item_stats s
            WHERE s.item_id NOT IN (SELECT unnest(barred))
              AND (include IS NULL OR s.item_id IN (SELECT unnest(include)))
              AND (s.item_id IN (SELECT unnest(shunned))) = (stage = 'shunned')
            ORDER BY s.popularity DESC, s.item_id
            LIMIT depth;
        END IF;

        WHILE pick.rank < wanted LOOP
            FETCH candidates INTO pick.item_id, pick.score, pick.source;
            EXIT WHEN NOT FOUND;
            IF filtered THEN
                CONTINUE WHEN NOT coalesce(
                    (SELECT i.available AND (any_tags IS NULL OR i.tags && any_tags)
                     FROM "itemcf".items i WHERE i.item_id = pick.item_id),
                    any_tags IS NULL
                );
            END IF;
            IF max_per_cluster IS NOT NULL THEN
                SELECT c.cluster_id INTO cluster FROM "itemcf".item_clusters c WHERE c.item_id = pick.item_id;
                CONTINUE WHEN cardinality(array_positions(taken_clusters, cluster)) >= max_per_cluster;
                taken_clusters := array_append(taken_clusters, cluster);
            END IF;
            pick.rank := pick.rank + 1;
            barred := array_append(barred, pick.item_id);
            RETURN NEXT pick;
        END LOOP;
        CLOSE candidates;
    END LOOP;
END
$$;


ALTER FUNCTION itemcf._recommend(rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], n integer, include itemcf.item_key[], exclude itemcf.item_key[], any_tags text[], max_per_cluster integer, fill boolean, rank_by text) OWNER TO old_owner;

--
-- Name: _score_terms(itemcf.item_key[], double precision[], integer); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._score_terms(item_ids itemcf.item_key[], preferences double precision[], budget integer) RETURNS TABLE(item_id itemcf.item_key, preference double precision, neighbor_id itemcf.item_key, weight real)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT liked.item_id, liked.preference, term.neighbor_id, term.weight
    FROM (SELECT unnest(item_ids) AS item_id, unnest(preferences) AS preference) liked,
         LATERAL (SELECT unnest(list.neighbor_ids) AS neighbor_id, unnest(list.weights) AS weight
                  FROM "itemcf".weight_lists list WHERE list.item_id = liked.item_id
                  LIMIT budget / least(cardinality(item_ids), 100)) term
$$;


ALTER FUNCTION itemcf._score_terms(item_ids itemcf.item_key[], preferences double precision[], budget integer) OWNER TO old_owner;

--
-- Name: _user_terms(itemcf.model, itemcf.user_key, itemcf.item_key[], double precision[]); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._user_terms(model itemcf.model, rater itemcf.user_key, basket itemcf.item_key[] DEFAULT NULL::itemcf.item_key[], basket_ratings double precision[] DEFAULT NULL::double precision[], OUT baseline double precision, OUT center double precision) RETURNS record
    LANGUAGE plpgsql STABLE PARALLEL SAFE
    AS $$
DECLARE
    mean float8;
    bias float8;
BEGIN
    SELECT cached.mean, cached.bias INTO mean, bias
    FROM "itemcf".user_stats cached
    WHERE cached.user_id = rater
      AND NOT EXISTS (SELECT FROM "itemcf".changes c WHERE c.user_id = rater)
      AND NOT EXISTS (SELECT FROM "itemcf".changes c WHERE c.user_id IS NULL);
    IF NOT FOUND THEN
        SELECT coalesce(avg(h.rating), model.global_mean),
               coalesce(sum(h.rating - model.global_mean - coalesce(
                   (SELECT s.bias FROM "itemcf".item_stats s WHERE s.item_id = h.item_id), 0
               )), 0) / (count(*) + 5)
        INTO mean, bias
        FROM "itemcf"._history(rater, basket, basket_ratings) h;
    END IF;
    baseline := model.global_mean + bias;
    center := CASE WHEN model.estimator <> 'offset' THEN 0
                   WHEN model.centering = 'baseline' THEN baseline
                   WHEN model.centering = 'user' THEN mean
                   ELSE 0 END;
END
$$;


ALTER FUNCTION itemcf._user_terms(model itemcf.model, rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], OUT baseline double precision, OUT center double precision) OWNER TO old_owner;

--
-- Name: _votes(itemcf.user_key, itemcf.item_key[], double precision[], itemcf.item_key, integer, double precision); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf._votes(rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], target itemcf.item_key, k integer, user_center double precision) RETURNS TABLE(item_id itemcf.item_key, similarity double precision, rating double precision, vote double precision)
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT nearest.item_id,
           list.similarities[nearest.place]::float8,
           nearest.rating,
           coalesce(list.intercepts[nearest.place], 0)
               + coalesce(list.slopes[nearest.place], 1) * nearest.rating - user_center
    FROM (
        -- Appending nothing unpacks a long list once, instead of at every subscript.
        SELECT l.neighbor_ids, l.similarities || '{}' AS similarities,
               l.intercepts || '{}' AS intercepts, l.slopes || '{}' AS slopes
        FROM "itemcf".similarity_lists l WHERE l.item_id = target OFFSET 0
    ) list,
    LATERAL (
        SELECT rated.item_id, rated.rating, neighbor.place
        FROM (SELECT unnest(list.neighbor_ids) AS item_id,
                     generate_series(1, cardinality(list.neighbor_ids)) AS place) neighbor
        JOIN "itemcf"._history(rater, basket, basket_ratings) rated USING (item_id)
        ORDER BY neighbor.place  -- lists are stored best first
        LIMIT k
    ) nearest
$$;


ALTER FUNCTION itemcf._votes(rater itemcf.user_key, basket itemcf.item_key[], basket_ratings double precision[], target itemcf.item_key, k integer, user_center double precision) OWNER TO old_owner;

--
-- Name: explain_prediction(itemcf.user_key, itemcf.item_key); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf.explain_prediction(user_id itemcf.user_key, item_id itemcf.item_key) RETURNS SETOF itemcf.contribution
    LANGUAGE plpgsql STABLE STRICT COST 10000 ROWS 20 PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    model "itemcf".model := "itemcf"._model(needs_ratings => true);
    terms record := "itemcf"._user_terms(model, user_id);
    target ALIAS FOR item_id;
    answer record;
BEGIN
    SELECT * INTO answer FROM "itemcf"._prediction(model, user_id, NULL, NULL, terms.baseline, terms.center, target);
    IF answer.neighbors = 0 OR model.estimator = 'offset' THEN
        RETURN NEXT (NULL, answer.origin, 'baseline', NULL, NULL)::"itemcf".contribution;
    END IF;
    RETURN QUERY
    SELECT v.item_id, v.similarity * v.vote / answer.total_weight, 'neighbor', v.rating, v.similarity
    FROM "itemcf"._votes(user_id, NULL, NULL, target, model.neighbors, terms.center) v
    ORDER BY abs(v.similarity * v.vote) DESC, v.item_id;
    IF answer.rating <> answer.unclipped THEN
        RETURN NEXT (NULL, answer.rating - answer.unclipped, 'clipping', NULL, NULL)::"itemcf".contribution;
    END IF;
END
$$;


ALTER FUNCTION itemcf.explain_prediction(user_id itemcf.user_key, item_id itemcf.item_key) OWNER TO old_owner;

--
-- Name: FUNCTION explain_prediction(user_id itemcf.user_key, item_id itemcf.item_key); Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON FUNCTION itemcf.explain_prediction(user_id itemcf.user_key, item_id itemcf.item_key) IS 'Contributions that add up to predict(). weight is the neighbour''s similarity.';


--
-- Name: explain_recommendation(itemcf.user_key, itemcf.item_key); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf.explain_recommendation(user_id itemcf.user_key, item_id itemcf.item_key) RETURNS SETOF itemcf.contribution
    LANGUAGE plpgsql STABLE STRICT COST 50000 ROWS 20 PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    model "itemcf".model := "itemcf"._model();
    liked record := "itemcf"._liked(model, user_id, NULL, NULL);
    term "itemcf".contribution;
    score float8 := 0;
BEGIN
    FOR term IN
        SELECT t.item_id, t.preference * t.weight, 'neighbor',
               (SELECT r.rating FROM "itemcf".ratings r
                WHERE r.user_id = explain_recommendation.user_id AND r.item_id = t.item_id),
               t.weight::float8
        FROM "itemcf"._score_terms(liked.item_ids, liked.preferences, model.score_budget) t
        WHERE t.neighbor_id = explain_recommendation.item_id
        ORDER BY 2 DESC, 1
    LOOP
        score := score + term.contribution;
        RETURN NEXT term;
    END LOOP;
    -- Such an item can only be listed as popular, with a score of 0.
    IF score < 0 THEN
        RETURN NEXT (NULL, -score, 'clipping', NULL, NULL)::"itemcf".contribution;
    END IF;
END
$$;


ALTER FUNCTION itemcf.explain_recommendation(user_id itemcf.user_key, item_id itemcf.item_key) OWNER TO old_owner;

--
-- Name: FUNCTION explain_recommendation(user_id itemcf.user_key, item_id itemcf.item_key); Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON FUNCTION itemcf.explain_recommendation(user_id itemcf.user_key, item_id itemcf.item_key) IS 'Contributions that add up to the item''s score in recommend().';


--
-- Name: predict(itemcf.user_key, itemcf.item_key); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf.predict(user_id itemcf.user_key, item_id itemcf.item_key) RETURNS double precision
    LANGUAGE sql STABLE COST 10000 PARALLEL SAFE
    AS $$
    SELECT ("itemcf".predict_detail(user_id, item_id)).rating
$$;


ALTER FUNCTION itemcf.predict(user_id itemcf.user_key, item_id itemcf.item_key) OWNER TO old_owner;

--
-- Name: FUNCTION predict(user_id itemcf.user_key, item_id itemcf.item_key); Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON FUNCTION itemcf.predict(user_id itemcf.user_key, item_id itemcf.item_key) IS 'The rating that this user would give this item. Answers for any pair.';


--
-- Name: predict_detail(itemcf.user_key, itemcf.item_key); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf.predict_detail(user_id itemcf.user_key, item_id itemcf.item_key) RETURNS itemcf.prediction
    LANGUAGE plpgsql STABLE STRICT COST 10000 PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    model "itemcf".model := "itemcf"._model(needs_ratings => true);
    terms record := "itemcf"._user_terms(model, user_id);
    answer "itemcf".prediction;
BEGIN
    SELECT p.rating, p.source, p.neighbors INTO answer
    FROM "itemcf"._prediction(model, user_id, NULL, NULL, terms.baseline, terms.center, item_id) p;
    RETURN answer;
END
$$;


ALTER FUNCTION itemcf.predict_detail(user_id itemcf.user_key, item_id itemcf.item_key) OWNER TO old_owner;

--
-- Name: FUNCTION predict_detail(user_id itemcf.user_key, item_id itemcf.item_key); Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON FUNCTION itemcf.predict_detail(user_id itemcf.user_key, item_id itemcf.item_key) IS 'A predicted rating, its source (neighbors or baseline) and the number of neighbours that voted.';


--
-- Name: predict_items(itemcf.user_key, itemcf.item_key[]); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf.predict_items(user_id itemcf.user_key, item_ids itemcf.item_key[]) RETURNS TABLE(place integer, item_id itemcf.item_key, rating double precision, source text, neighbors integer)
    LANGUAGE plpgsql STABLE STRICT COST 100000 ROWS 20 PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    model "itemcf".model := "itemcf"._model(needs_ratings => true);
    terms record := "itemcf"._user_terms(model, user_id);
BEGIN
    RETURN QUERY
    SELECT target.place::int, target.id, p.rating, p.source, p.neighbors
    FROM unnest(item_ids) WITH ORDINALITY target(id, place),
         LATERAL "itemcf"._prediction(model, user_id, NULL, NULL, terms.baseline, terms.center, target.id) p;
END
$$;


ALTER FUNCTION itemcf.predict_items(user_id itemcf.user_key, item_ids itemcf.item_key[]) OWNER TO old_owner;

--
-- Name: FUNCTION predict_items(user_id itemcf.user_key, item_ids itemcf.item_key[]); Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON FUNCTION itemcf.predict_items(user_id itemcf.user_key, item_ids itemcf.item_key[]) IS 'predict_detail for one user and many items. Faster, since it reads the user''s ratings once.';


--
-- Name: recommend(itemcf.user_key, integer, itemcf.item_key[], itemcf.item_key[], text[], integer, boolean, text); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf.recommend(user_id itemcf.user_key, n integer DEFAULT 10, include itemcf.item_key[] DEFAULT NULL::itemcf.item_key[], exclude itemcf.item_key[] DEFAULT NULL::itemcf.item_key[], tags text[] DEFAULT NULL::text[], max_per_cluster integer DEFAULT NULL::integer, fill boolean DEFAULT true, rank_by text DEFAULT 'relevance'::text) RETURNS SETOF itemcf.recommendation
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT * FROM "itemcf"._recommend(user_id, NULL, NULL, n, include, exclude, tags, max_per_cluster, fill, rank_by)
$$;


ALTER FUNCTION itemcf.recommend(user_id itemcf.user_key, n integer, include itemcf.item_key[], exclude itemcf.item_key[], tags text[], max_per_cluster integer, fill boolean, rank_by text) OWNER TO old_owner;

--
-- Name: FUNCTION recommend(user_id itemcf.user_key, n integer, include itemcf.item_key[], exclude itemcf.item_key[], tags text[], max_per_cluster integer, fill boolean, rank_by text); Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON FUNCTION itemcf.recommend(user_id itemcf.user_key, n integer, include itemcf.item_key[], exclude itemcf.item_key[], tags text[], max_per_cluster integer, fill boolean, rank_by text) IS 'The n best items that this user has not rated. Filters apply before the limit.';


--
-- Name: recommend_for(itemcf.item_key[], double precision[], integer, itemcf.item_key[], itemcf.item_key[], text[], integer, boolean, text); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf.recommend_for(item_ids itemcf.item_key[], ratings double precision[] DEFAULT NULL::double precision[], n integer DEFAULT 10, include itemcf.item_key[] DEFAULT NULL::itemcf.item_key[], exclude itemcf.item_key[] DEFAULT NULL::itemcf.item_key[], tags text[] DEFAULT NULL::text[], max_per_cluster integer DEFAULT NULL::integer, fill boolean DEFAULT true, rank_by text DEFAULT 'relevance'::text) RETURNS SETOF itemcf.recommendation
    LANGUAGE plpgsql STABLE COST 50000 ROWS 10 PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    model "itemcf".model := "itemcf"._model();
    basket "itemcf".item_key[];
    basket_ratings float8[];
BEGIN
    IF cardinality(ratings) <> cardinality(item_ids) THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The basket has %s items but %s ratings. Give one rating per item, or none.',
            cardinality(item_ids), cardinality(ratings));
    ELSIF NOT (1e15 >= ALL (ratings) AND -1e15 <= ALL (ratings)) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('The ratings %s must be finite numbers.', ratings);
    END IF;

    -- Unknown items are dropped, a repeated item keeps its last rating, and no rating means a like.
    SELECT array_agg(entry.id), array_agg(coalesce(entry.rating, model.preference_high)) INTO basket, basket_ratings
    FROM (SELECT DISTINCT ON (given.id) given.id, given.rating
          FROM unnest(item_ids, ratings) WITH ORDINALITY given(id, rating, place)
          WHERE (SELECT true FROM "itemcf".item_stats s WHERE s.item_id = given.id)
          ORDER BY given.id, given.place DESC) entry;

    RETURN QUERY SELECT * FROM "itemcf"._recommend(
        NULL, basket, basket_ratings, n, include, exclude, tags, max_per_cluster, fill, rank_by);
END
$$;


ALTER FUNCTION itemcf.recommend_for(item_ids itemcf.item_key[], ratings double precision[], n integer, include itemcf.item_key[], exclude itemcf.item_key[], tags text[], max_per_cluster integer, fill boolean, rank_by text) OWNER TO old_owner;

--
-- Name: FUNCTION recommend_for(item_ids itemcf.item_key[], ratings double precision[], n integer, include itemcf.item_key[], exclude itemcf.item_key[], tags text[], max_per_cluster integer, fill boolean, rank_by text); Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON FUNCTION itemcf.recommend_for(item_ids itemcf.item_key[], ratings double precision[], n integer, include itemcf.item_key[], exclude itemcf.item_key[], tags text[], max_per_cluster integer, fill boolean, rank_by text) IS 'recommend() for a basket of items, with no user and no write.';


--
-- Name: similar_items(itemcf.item_key, integer); Type: FUNCTION; Schema: itemcf; Owner: old_owner
--

CREATE FUNCTION itemcf.similar_items(item_id itemcf.item_key, n integer DEFAULT 10) RETURNS SETOF itemcf.similar_item
    LANGUAGE plpgsql STABLE COST 2000 ROWS 10 PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    PERFORM "itemcf"._model(), "itemcf"._check_count('n', n, 0);
    RETURN QUERY
    SELECT neighbor.place::int, neighbor.id, neighbor.similarity::float8, neighbor.support
    FROM "itemcf".similarity_lists list,
         unnest(list.neighbor_ids[:n], list.similarities[:n], list.supports[:n])
             WITH ORDINALITY neighbor(id, similarity, support, place)
    WHERE list.item_id = similar_items.item_id
    ORDER BY neighbor.place;
END
$$;


ALTER FUNCTION itemcf.similar_items(item_id itemcf.item_key, n integer) OWNER TO old_owner;

--
-- Name: FUNCTION similar_items(item_id itemcf.item_key, n integer); Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON FUNCTION itemcf.similar_items(item_id itemcf.item_key, n integer) IS 'The n items most similar to this one, best first.';


--
-- Name: builds; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.builds (
    build_id bigint NOT NULL,
    kind text NOT NULL,
    reason text,
    finished_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    settings jsonb NOT NULL,
    ratings bigint NOT NULL,
    users bigint NOT NULL,
    items bigint NOT NULL,
    changes bigint NOT NULL,
    recomputed_items bigint NOT NULL,
    seconds jsonb NOT NULL,
    CONSTRAINT builds_kind_check CHECK ((kind = ANY (ARRAY['build'::text, 'refresh'::text])))
);


ALTER TABLE itemcf.builds OWNER TO old_owner;

--
-- Name: TABLE builds; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.builds IS 'The latest 1,000 builds and refreshes. The newest is the one being served.';


--
-- Name: COLUMN builds.reason; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.builds.reason IS 'Why a refresh became a full build.';


--
-- Name: COLUMN builds.changes; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.builds.changes IS 'Changed ratings that this run took in.';


--
-- Name: builds_build_id_seq; Type: SEQUENCE; Schema: itemcf; Owner: old_owner
--

ALTER TABLE itemcf.builds ALTER COLUMN build_id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME itemcf.builds_build_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: changes; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.changes (
    change_id bigint NOT NULL,
    user_id itemcf.user_key,
    item_id itemcf.item_key,
    ratings bigint DEFAULT 1 NOT NULL,
    changed_at timestamp with time zone DEFAULT now() NOT NULL
);


ALTER TABLE itemcf.changes OWNER TO old_owner;

--
-- Name: TABLE changes; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.changes IS 'Changes that no refresh has seen. A row with no ids calls for a full build.';


--
-- Name: changes_change_id_seq; Type: SEQUENCE; Schema: itemcf; Owner: old_owner
--

ALTER TABLE itemcf.changes ALTER COLUMN change_id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME itemcf.changes_change_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: follow_backlog; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.follow_backlog (
    change itemcf.followed_change NOT NULL
);


ALTER TABLE itemcf.follow_backlog OWNER TO old_owner;

--
-- Name: TABLE follow_backlog; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.follow_backlog IS 'Followed writes that met a lock. The next refresh applies them.';


--
-- Name: followed; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.followed (
    only_row boolean DEFAULT true NOT NULL,
    source regclass NOT NULL,
    copied boolean DEFAULT false NOT NULL,
    CONSTRAINT followed_only_row_check CHECK (only_row)
);


ALTER TABLE itemcf.followed OWNER TO old_owner;

--
-- Name: TABLE followed; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.followed IS 'The table that ratings follows, if any.';


--
-- Name: followed_rows; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.followed_rows (
    user_id itemcf.user_key,
    item_id itemcf.item_key,
    rating double precision,
    rated_at timestamp with time zone,
    copies bigint NOT NULL,
    arrival bigint NOT NULL
);


ALTER TABLE itemcf.followed_rows OWNER TO old_owner;

--
-- Name: TABLE followed_rows; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.followed_rows IS 'The followed table''s rows, counted. Rows with no ids: unusable ones.';


--
-- Name: followed_rows_arrival_seq; Type: SEQUENCE; Schema: itemcf; Owner: old_owner
--

ALTER TABLE itemcf.followed_rows ALTER COLUMN arrival ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME itemcf.followed_rows_arrival_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: item_clusters; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.item_clusters (
    item_id itemcf.item_key NOT NULL,
    cluster_id integer NOT NULL
);


ALTER TABLE itemcf.item_clusters OWNER TO old_owner;

--
-- Name: TABLE item_clusters; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.item_clusters IS 'The k-means cluster of each rated item. Cluster 0 is the largest.';


--
-- Name: similarity_lists; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.similarity_lists (
    item_id itemcf.item_key NOT NULL,
    neighbor_ids itemcf.item_key[] NOT NULL,
    similarities real[] NOT NULL,
    supports integer[] NOT NULL,
    intercepts real[],
    slopes real[]
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY itemcf.similarity_lists ALTER COLUMN neighbor_ids SET STORAGE EXTERNAL;
ALTER TABLE ONLY itemcf.similarity_lists ALTER COLUMN similarities SET STORAGE EXTERNAL;
ALTER TABLE ONLY itemcf.similarity_lists ALTER COLUMN supports SET STORAGE EXTERNAL;
ALTER TABLE ONLY itemcf.similarity_lists ALTER COLUMN intercepts SET STORAGE EXTERNAL;
ALTER TABLE ONLY itemcf.similarity_lists ALTER COLUMN slopes SET STORAGE EXTERNAL;


ALTER TABLE itemcf.similarity_lists OWNER TO old_owner;

--
-- Name: TABLE similarity_lists; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.similarity_lists IS 'Each item''s neighbours, best first. Read it as item_similarities.';


--
-- Name: COLUMN similarity_lists.intercepts; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.similarity_lists.intercepts IS 'A neighbour votes intercept + slope * rating. NULL: 0.';


--
-- Name: COLUMN similarity_lists.slopes; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.similarity_lists.slopes IS 'NULL: 1.';


--
-- Name: item_similarities; Type: VIEW; Schema: itemcf; Owner: old_owner
--

CREATE VIEW itemcf.item_similarities AS
 SELECT list.item_id,
    neighbor.neighbor_id,
    neighbor.similarity,
    neighbor.support
   FROM itemcf.similarity_lists list,
    LATERAL ( SELECT unnest(list.neighbor_ids) AS neighbor_id,
            unnest(list.similarities) AS similarity,
            unnest(list.supports) AS support) neighbor;


ALTER TABLE itemcf.item_similarities OWNER TO old_owner;

--
-- Name: VIEW item_similarities; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON VIEW itemcf.item_similarities IS 'Each item''s most similar items, by cosine. Fast to filter by item_id.';


--
-- Name: COLUMN item_similarities.support; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.item_similarities.support IS 'Users who rated both.';


--
-- Name: item_stats; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.item_stats (
    item_id itemcf.item_key NOT NULL,
    ratings integer NOT NULL,
    popularity double precision NOT NULL,
    bias double precision NOT NULL,
    center double precision NOT NULL,
    norm double precision NOT NULL,
    residual double precision NOT NULL,
    similarity_floor double precision NOT NULL,
    weight_floor double precision NOT NULL,
    provisional boolean NOT NULL,
    deferred integer NOT NULL
);


ALTER TABLE itemcf.item_stats OWNER TO old_owner;

--
-- Name: TABLE item_stats; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.item_stats IS 'One row per rated item, as of its last build or refresh.';


--
-- Name: COLUMN item_stats.popularity; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.item_stats.popularity IS 'The sum of its raters'' preferences. Orders the popular fill.';


--
-- Name: COLUMN item_stats.center; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.item_stats.center IS 'The item''s part of what is subtracted before the cosine.';


--
-- Name: COLUMN item_stats.residual; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.item_stats.residual IS 'What its top-N regression leaves unexplained.';


--
-- Name: COLUMN item_stats.similarity_floor; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.item_stats.similarity_floor IS 'The least similarity that can enter its list.';


--
-- Name: COLUMN item_stats.weight_floor; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.item_stats.weight_floor IS 'The least absolute weight that can enter its list.';


--
-- Name: COLUMN item_stats.provisional; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.item_stats.provisional IS 'First rated after the last full build.';


--
-- Name: COLUMN item_stats.deferred; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.item_stats.deferred IS 'Changes that wait until they add up to refresh_share.';


--
-- Name: weight_lists; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.weight_lists (
    item_id itemcf.item_key NOT NULL,
    neighbor_ids itemcf.item_key[] NOT NULL,
    weights real[] NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY itemcf.weight_lists ALTER COLUMN neighbor_ids SET STORAGE EXTERNAL;
ALTER TABLE ONLY itemcf.weight_lists ALTER COLUMN weights SET STORAGE EXTERNAL;


ALTER TABLE itemcf.weight_lists OWNER TO old_owner;

--
-- Name: TABLE weight_lists; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.weight_lists IS 'Each item''s top-N weights, largest first. Read it as item_weights.';


--
-- Name: item_weights; Type: VIEW; Schema: itemcf; Owner: old_owner
--

CREATE VIEW itemcf.item_weights AS
 SELECT list.item_id,
    neighbor.neighbor_id,
    neighbor.weight
   FROM itemcf.weight_lists list,
    LATERAL ( SELECT unnest(list.neighbor_ids) AS neighbor_id,
            unnest(list.weights) AS weight) neighbor;


ALTER TABLE itemcf.item_weights OWNER TO old_owner;

--
-- Name: VIEW item_weights; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON VIEW itemcf.item_weights IS 'Liking item_id adds weight to the score of neighbor_id. Fast to filter by item_id.';


--
-- Name: itemcf_version; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.itemcf_version (
    version_num character varying(32) NOT NULL
);


ALTER TABLE itemcf.itemcf_version OWNER TO old_owner;

--
-- Name: items; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.items (
    item_id itemcf.item_key NOT NULL,
    title text,
    tags text[] DEFAULT '{}'::text[] NOT NULL,
    available boolean DEFAULT true NOT NULL,
    CONSTRAINT item_id_has_1_to_1000_bytes CHECK (((octet_length((item_id)::text) >= 1) AND (octet_length((item_id)::text) <= 1000)))
);


ALTER TABLE itemcf.items OWNER TO old_owner;

--
-- Name: TABLE items; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.items IS 'Optional facts about items. Changes count at commit, with no build.';


--
-- Name: COLUMN items.tags; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.items.tags IS 'recommend(tags => ...) keeps the items that have any of the given tags.';


--
-- Name: COLUMN items.available; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.items.available IS 'An item set to false is never recommended.';


--
-- Name: ratings; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.ratings (
    user_id itemcf.user_key NOT NULL,
    item_id itemcf.item_key NOT NULL,
    rating double precision DEFAULT 1 NOT NULL,
    rated_at timestamp with time zone DEFAULT now(),
    CONSTRAINT item_id_has_1_to_1000_bytes CHECK (((octet_length((item_id)::text) >= 1) AND (octet_length((item_id)::text) <= 1000))),
    CONSTRAINT rating_is_finite CHECK (((rating >= '-1e+15'::double precision) AND (rating <= '1e+15'::double precision)))
);


ALTER TABLE itemcf.ratings OWNER TO old_owner;

--
-- Name: TABLE ratings; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.ratings IS 'One row per user and item. Write to it with plain SQL: it counts at commit.';


--
-- Name: COLUMN ratings.rating; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.ratings.rating IS 'A finite number. 1 for an event, such as a purchase.';


--
-- Name: COLUMN ratings.rated_at; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.ratings.rated_at IS 'NULL where the loaded file had no times.';


--
-- Name: setup; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.setup (
    only_row boolean DEFAULT true NOT NULL,
    low double precision,
    high double precision,
    guessed boolean NOT NULL,
    CONSTRAINT setup_only_row_check CHECK (only_row)
);


ALTER TABLE itemcf.setup OWNER TO old_owner;

--
-- Name: TABLE setup; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.setup IS 'How the schema was made. low and high are the scale given to init, if any.';


--
-- Name: COLUMN setup.guessed; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON COLUMN itemcf.setup.guessed IS 'Made by load-items, so the first ratings may still choose the id types.';


--
-- Name: user_stats; Type: TABLE; Schema: itemcf; Owner: old_owner
--

CREATE TABLE itemcf.user_stats (
    user_id itemcf.user_key NOT NULL,
    ratings integer NOT NULL,
    mean double precision NOT NULL,
    bias double precision NOT NULL
);


ALTER TABLE itemcf.user_stats OWNER TO old_owner;

--
-- Name: TABLE user_stats; Type: COMMENT; Schema: itemcf; Owner: old_owner
--

COMMENT ON TABLE itemcf.user_stats IS 'A cache. Queries pass over it for a user who has pending changes.';


--
-- Name: orders; Type: TABLE; Schema: public; Owner: old_app
--

CREATE TABLE public.orders (
    customer integer,
    sku text,
    stars integer,
    at timestamp with time zone DEFAULT now()
);


ALTER TABLE public.orders OWNER TO old_app;

--
-- Name: basket; Type: MATERIALIZED VIEW; Schema: reports; Owner: old_analyst
--

CREATE MATERIALIZED VIEW reports.basket AS
 SELECT recommend_for.rank,
    recommend_for.item_id,
    recommend_for.score,
    recommend_for.source
   FROM itemcf.recommend_for((ARRAY['film 1'::text, 'film 4'::text])::itemcf.item_key[]) recommend_for(rank, item_id, score, source)
  WITH NO DATA;


ALTER TABLE reports.basket OWNER TO old_analyst;

--
-- Name: picks; Type: VIEW; Schema: reports; Owner: old_analyst
--

CREATE VIEW reports.picks AS
 SELECT u.u AS user_id,
    r.rank,
    r.item_id,
    s.item_id AS goes_with
   FROM generate_series(1, 5) u(u),
    LATERAL itemcf.recommend((u.u)::itemcf.user_key, n => 3) r(rank, item_id, score, source),
    LATERAL itemcf.similar_items(r.item_id, 1) s(rank, item_id, similarity, support);


ALTER TABLE reports.picks OWNER TO old_analyst;

--
-- Data for Name: builds; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.builds (build_id, kind, reason, finished_at, settings, ratings, users, items, changes, recomputed_items, seconds) FROM stdin;
1	build	\N	2027-01-04 11:31:41.201746+00	{"seed": 0, "norms": "all", "ridge": 30, "preset": "tuned", "damping": 0.1, "clusters": 4, "feedback": "explicit", "centering": "baseline", "estimator": "offset", "neighbors": 20, "shrinkage": 50, "min_support": 2, "score_budget": 1500, "cluster_space": "embedding", "refresh_share": 0.03, "cluster_sample": 5000, "stored_weights": 8, "within_cluster": false, "popularity_ridge": 0.75, "stored_neighbors": 8, "weight_neighbors": 80}	420	45	24	420	24	{"read": 0.0062, "total": 12.1699, "prepare": 4.6762, "publish": 0.1575, "weights": 1.7913, "clusters": 4.5049, "neighbors": 5.6867}
\.


--
-- Data for Name: changes; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.changes (change_id, user_id, item_id, ratings, changed_at) FROM stdin;
421	1	film 25	1	2027-01-04 11:31:41.227397+00
\.


--
-- Data for Name: follow_backlog; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.follow_backlog (change) FROM stdin;
(2,"film 26",4,"2027-01-04 11:31:41.22946+00",1)
\.


--
-- Data for Name: followed; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.followed (only_row, source, copied) FROM stdin;
t	public.orders	t
\.


--
-- Data for Name: followed_rows; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.followed_rows (user_id, item_id, rating, rated_at, copies, arrival) FROM stdin;
100	film 10	1	2026-03-01 00:00:00+00	1	-4503599627370486
100	film 15	1	2026-03-01 00:00:00+00	1	-4503599627370481
100	film 20	1	2026-03-01 00:00:00+00	1	-4503599627370476
100	film 5	1	2026-03-01 00:00:00+00	1	-4503599627370491
101	film 1	2	2026-03-01 00:00:00+00	1	-4503599627370495
101	film 11	2	2026-03-01 00:00:00+00	1	-4503599627370485
101	film 16	2	2026-03-01 00:00:00+00	1	-4503599627370480
101	film 6	2	2026-03-01 00:00:00+00	1	-4503599627370490
102	film 12	3	2026-03-01 00:00:00+00	1	-4503599627370484
102	film 17	3	2026-03-01 00:00:00+00	1	-4503599627370479
102	film 2	3	2026-03-01 00:00:00+00	1	-4503599627370494
102	film 7	3	2026-03-01 00:00:00+00	1	-4503599627370489
103	film 13	4	2026-03-01 00:00:00+00	1	-4503599627370483
103	film 18	4	2026-03-01 00:00:00+00	1	-4503599627370478
103	film 3	4	2026-03-01 00:00:00+00	1	-4503599627370493
103	film 8	4	2026-03-01 00:00:00+00	1	-4503599627370488
104	film 14	5	2026-03-01 00:00:00+00	1	-4503599627370482
104	film 19	5	2026-03-01 00:00:00+00	1	-4503599627370477
104	film 4	5	2026-03-01 00:00:00+00	1	-4503599627370492
104	film 9	5	2026-03-01 00:00:00+00	1	-4503599627370487
\N	\N	\N	\N	1	-4503599627370475
\.


--
-- Data for Name: item_clusters; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.item_clusters (item_id, cluster_id) FROM stdin;
film 1	3
film 10	0
film 11	0
film 12	1
film 13	1
film 14	2
film 15	0
film 16	3
film 17	1
film 18	3
film 19	2
film 2	1
film 20	0
film 21	2
film 22	0
film 23	0
film 24	1
film 3	3
film 4	2
film 5	0
film 6	1
film 7	0
film 8	3
film 9	2
\.


--
-- Data for Name: item_stats; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.item_stats (item_id, ratings, popularity, bias, center, norm, residual, similarity_floor, weight_floor, provisional, deferred) FROM stdin;
film 1	18	11.328125	0.32506608449850866	0.32506608449850866	4.743915725293358	44.92326736450195	0.003427203744649887	0.033743906766176224	f	0
film 10	17	8.890625	-0.02053180375844735	-0.02053180375844735	5.218002540669567	41.78166198730469	0.007519588340073824	0.030315516516566277	f	0
film 11	19	7.015625	-0.3700370398664286	-0.3700370398664286	6.478378883821709	40.43841552734375	0.010529431514441967	0.02429525926709175	f	0
film 12	21	11.765625	0.07978758320650602	0.07978758320650602	5.801941252111787	45.3787841796875	0	0.0344424769282341	f	0
film 13	18	9.015625	-0.07411028265631948	-0.07411028265631948	5.85057778233196	43.31279754638672	0.0008681868785060942	0.02217612788081169	f	0
film 14	18	9.46875	0.06662688666259178	0.06662688666259178	4.863536756964959	42.913246154785156	0.0029346502851694822	0.02594636008143425	f	0
film 15	21	12.625	0.20247541528798285	0.20247541528798285	5.0525090795813945	45.99217987060547	0.010529431514441967	0.04021718353033066	f	0
film 16	15	9.046875	0.232037242825627	0.232037242825627	4.392984007637579	41.83420944213867	0.0007316465489566326	0.024684986099600792	f	0
film 17	20	7.046875	-0.4335234703838683	-0.4335234703838683	5.729009413246014	38.837093353271484	0.00020048959413543344	0.02072342298924923	f	0
film 18	15	6.609375	-0.1309655000011437	-0.1309655000011437	3.8980994248500394	38.55549621582031	0.0038764355704188347	0.027237631380558014	f	0
film 19	16	9.3125	0.027426669590021702	0.027426669590021702	6.042478064493069	43.1439094543457	0.0025796869304031134	0.026458395645022392	f	0
film 2	25	15.0625	0.1970540268381074	0.1970540268381074	6.52172019024969	49.142208099365234	0.009400327689945698	0.04391080513596535	f	0
film 20	12	7.015625	0.19603903705717643	0.19603903705717643	3.422566400779093	39.8968505859375	0.004935301374644041	0.0235763993114233	f	0
film 21	19	9.9375	-0.05665597683262231	-0.05665597683262231	4.277857850361487	41.29417419433594	0.006406214088201523	0.025291092693805695	f	0
film 22	14	7.4375	-0.05872669655161374	-0.05872669655161374	6.147678601386142	41.05907440185547	0.0017823877278715372	0.018286028876900673	f	0
film 23	24	14.640625	0.22242219523725024	0.22242219523725024	5.452618856318123	47.99334716796875	0.008140902034938335	0.04255841672420502	f	0
film 24	14	8.625	0.25324864356457716	0.25324864356457716	4.137592201723039	40.906776428222656	0.0017823877278715372	0.02672170102596283	f	0
film 3	16	9.609375	0.17515392784810283	0.17515392784810283	5.78629005116291	43.296630859375	0.00045043625868856907	0.02576787769794464	f	0
film 4	15	9.046875	0.22953372918778814	0.22953372918778814	3.8564898364365745	41.92057418823242	0.004922889173030853	0.03167349472641945	f	0
film 5	20	7.046875	-0.3890588857736967	-0.3890588857736967	4.87130687283546	38.69460678100586	0.0023618570994585752	0.029870744794607162	f	0
film 6	14	6.171875	-0.13289666999241134	-0.13289666999241134	4.656643054637264	38.22551345825195	0.0023798521142452955	0.016480568796396255	f	0
film 7	17	5.90625	-0.4578698867437055	-0.4578698867437055	5.298416957083301	37.14265060424805	0.006818836554884911	0.027475712820887566	f	0
film 8	16	9.453125	0.1717678376070303	0.1717678376070303	4.955566444786764	43.18915557861328	0.01176724024116993	0.03453464061021805	f	0
film 9	16	6.1875	-0.2899665086608297	-0.2899665086608297	4.148308491374539	37.52980041503906	0.003961849492043257	0.016568968072533607	f	0
\.


--
-- Data for Name: itemcf_version; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.itemcf_version (version_num) FROM stdin;
0001
\.


--
-- Data for Name: items; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.items (item_id, title, tags, available) FROM stdin;
film 1	Film 1	{"kind 1"}	t
film 10	Film 10	{"kind 1"}	t
film 11	Film 11	{"kind 2"}	t
film 12	Film 12	{"kind 0"}	t
film 13	Film 13	{"kind 1"}	t
film 14	Film 14	{"kind 2"}	t
film 15	Film 15	{"kind 0"}	t
film 16	Film 16	{"kind 1"}	t
film 17	Film 17	{"kind 2"}	t
film 18	Film 18	{"kind 0"}	t
film 19	Film 19	{"kind 1"}	t
film 2	Film 2	{"kind 2"}	t
film 20	Film 20	{"kind 2"}	t
film 21	Film 21	{"kind 0"}	t
film 22	Film 22	{"kind 1"}	t
film 23	Film 23	{"kind 2"}	t
film 24	Film 24	{"kind 0"}	t
film 3	Film 3	{"kind 0"}	t
film 4	Film 4	{"kind 1"}	t
film 5	Film 5	{"kind 2"}	t
film 6	Film 6	{"kind 0"}	t
film 7	Film 7	{"kind 1"}	f
film 8	Film 8	{"kind 2"}	t
film 9	Film 9	{"kind 0"}	t
\.


--
-- Data for Name: model; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.model (only_row, feedback, centering, estimator, neighbors, damping, score_budget, global_mean, low, high, preference_low, preference_high, drift, requested) FROM stdin;
t	explicit	baseline	offset	20	0.1	1500	3.1547619047619047	1	5	2.333333333333333	5	0	{"stored_weights": 8, "stored_neighbors": 8}
\.


--
-- Data for Name: ratings; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.ratings (user_id, item_id, rating, rated_at) FROM stdin;
1	film 10	4	2025-12-17 01:40:33+00
1	film 13	4	2026-01-15 08:54:00+00
1	film 14	2	2025-12-03 02:20:54+00
1	film 16	4	2025-10-23 16:33:12+00
1	film 17	2	2025-12-08 14:16:52+00
1	film 19	5	2025-12-09 18:28:20+00
1	film 2	2	2025-10-27 18:49:56+00
1	film 24	3	2026-01-09 01:14:00+00
1	film 6	2	2026-01-24 15:50:09+00
1	film 9	3	2026-01-20 18:48:55+00
2	film 1	4	2025-10-27 01:59:09+00
2	film 12	3	2026-01-24 09:58:49+00
2	film 13	4	2025-10-30 13:08:07+00
2	film 15	3	2025-11-25 17:35:45+00
2	film 16	1	2026-01-13 05:07:42+00
2	film 17	5	2025-10-21 14:25:00+00
2	film 18	2	2026-01-22 19:24:19+00
2	film 2	4	2025-11-24 16:55:10+00
2	film 3	1	2025-12-10 12:27:05+00
2	film 9	2	2026-01-27 13:40:50+00
3	film 10	4	2025-12-09 22:26:03+00
3	film 11	3	2026-01-09 21:41:03+00
3	film 15	5	2026-01-19 05:34:50+00
3	film 18	4	2025-10-15 18:33:05+00
3	film 2	3	2026-01-18 16:36:25+00
3	film 21	4	2025-10-26 19:30:02+00
3	film 23	2	2025-12-04 17:55:20+00
3	film 24	4	2025-10-24 22:52:23+00
3	film 4	2	2025-11-15 03:30:59+00
3	film 7	2	2025-11-07 09:50:38+00
4	film 11	1	2025-11-06 18:58:07+00
4	film 14	2	2025-10-12 12:25:42+00
4	film 15	2	2025-12-12 22:37:10+00
4	film 16	5	2025-10-21 10:43:36+00
4	film 19	5	2025-11-15 08:07:07+00
4	film 21	3	2025-11-01 02:46:27+00
4	film 22	5	2026-01-31 08:51:19+00
4	film 7	5	2025-10-31 18:27:27+00
4	film 8	3	2025-10-25 08:46:29+00
4	film 9	2	2025-12-20 14:48:54+00
5	film 1	1	2025-10-13 19:03:48+00
5	film 10	2	2025-10-23 08:18:04+00
5	film 18	2	2025-11-02 10:16:55+00
5	film 19	1	2025-11-16 03:44:54+00
5	film 2	4	2025-10-16 10:29:17+00
5	film 23	4	2025-12-24 08:03:24+00
5	film 3	4	2025-11-19 06:14:47+00
5	film 4	4	2025-10-29 01:54:51+00
5	film 7	3	2025-10-22 23:07:57+00
5	film 8	4	2025-12-20 05:51:57+00
6	film 10	2	2025-11-28 21:11:51+00
6	film 12	5	2026-01-08 16:15:18+00
6	film 14	2	2025-11-17 20:52:12+00
6	film 15	5	2025-11-12 07:36:24+00
6	film 17	3	2025-11-01 03:08:25+00
6	film 19	1	2026-01-08 22:49:21+00
6	film 2	2	2025-12-14 20:10:51+00
6	film 21	4	2025-12-24 08:22:05+00
6	film 23	4	2026-01-27 21:08:47+00
6	film 6	4	2025-11-09 02:11:40+00
7	film 1	5	2025-12-28 20:13:00+00
7	film 10	4	2026-01-23 01:36:05+00
7	film 12	2	2026-01-10 22:21:57+00
7	film 13	5	2025-12-04 06:29:49+00
7	film 15	1	2025-10-09 15:59:32+00
7	film 17	1	2025-12-13 14:22:24+00
7	film 21	3	2025-11-04 13:16:39+00
7	film 22	4	2025-12-13 07:18:49+00
7	film 5	2	2025-12-08 14:58:49+00
7	film 9	3	2026-01-31 23:46:56+00
8	film 13	1	2025-10-16 22:13:24+00
8	film 14	5	2025-12-11 15:53:51+00
8	film 15	4	2026-01-26 09:13:31+00
8	film 18	2	2026-01-23 21:22:24+00
8	film 19	1	2025-12-28 23:34:10+00
8	film 2	5	2026-01-08 00:45:51+00
8	film 21	2	2026-01-04 01:05:57+00
8	film 23	4	2025-11-28 16:58:26+00
8	film 6	4	2025-10-18 10:53:52+00
8	film 8	4	2026-01-03 20:22:49+00
9	film 1	3	2025-12-02 17:42:10+00
9	film 11	1	2025-10-13 14:41:46+00
9	film 13	2	2025-10-28 19:45:53+00
9	film 14	4	2025-12-25 09:37:37+00
9	film 17	2	2026-01-18 12:17:53+00
9	film 21	4	2026-01-19 23:09:34+00
9	film 24	5	2026-01-05 07:55:12+00
9	film 3	4	2025-11-15 08:29:47+00
9	film 5	1	2025-11-16 22:02:32+00
9	film 7	1	2025-11-28 04:12:47+00
10	film 1	5	2026-01-31 09:05:31+00
10	film 12	1	2026-01-13 09:21:32+00
10	film 17	2	2025-11-07 16:42:28+00
10	film 2	3	2025-10-11 02:21:08+00
10	film 21	3	2026-01-25 19:00:54+00
10	film 23	3	2025-12-13 02:41:04+00
10	film 24	3	2025-12-19 14:44:16+00
10	film 4	5	2026-01-01 22:11:21+00
10	film 5	3	2026-01-21 19:49:07+00
10	film 9	2	2025-11-18 17:30:45+00
11	film 11	5	2025-12-18 10:50:08+00
11	film 12	4	2026-01-23 21:00:39+00
11	film 19	1	2025-12-07 03:26:11+00
11	film 2	5	2025-11-13 05:49:27+00
11	film 20	4	2025-10-18 17:46:47+00
11	film 22	1	2025-10-28 16:07:40+00
11	film 24	1	2026-01-10 04:49:54+00
11	film 3	2	2025-12-05 08:15:52+00
11	film 6	3	2025-12-28 21:37:54+00
11	film 9	4	2025-12-12 03:54:22+00
12	film 11	4	2025-10-26 05:58:25+00
12	film 16	3	2025-11-08 14:20:10+00
12	film 18	4	2025-12-06 23:51:33+00
12	film 19	1	2025-10-28 09:57:30+00
12	film 21	4	2025-10-25 19:28:39+00
12	film 22	1	2025-12-23 02:14:32+00
12	film 23	2	2026-01-26 23:35:26+00
12	film 24	5	2026-01-25 10:14:54+00
12	film 4	2	2025-11-21 07:05:49+00
12	film 7	3	2026-01-04 11:15:24+00
13	film 10	4	2025-11-16 19:29:46+00
13	film 12	4	2025-11-28 04:10:14+00
13	film 14	4	2025-11-17 12:49:21+00
13	film 16	4	2026-01-01 02:31:28+00
13	film 19	4	2025-12-17 23:42:53+00
13	film 22	4	2025-10-21 18:29:18+00
13	film 3	1	2026-01-13 21:29:03+00
13	film 7	4	2026-01-19 11:22:03+00
13	film 8	2	2025-10-17 13:05:44+00
13	film 9	2	2025-11-06 18:57:00+00
14	film 11	5	2026-01-08 17:15:28+00
14	film 12	4	2026-01-14 04:45:01+00
14	film 13	4	2025-12-10 23:39:46+00
14	film 15	4	2026-01-18 13:59:25+00
14	film 16	3	2025-10-16 06:10:58+00
14	film 18	2	2026-01-22 18:33:45+00
14	film 20	4	2025-11-28 06:02:43+00
14	film 23	4	2025-12-21 23:10:50+00
14	film 4	3	2025-12-10 04:05:07+00
14	film 5	4	2025-10-11 06:06:57+00
15	film 1	4	2026-01-31 05:39:25+00
15	film 10	4	2026-01-11 00:10:01+00
15	film 17	4	2025-12-20 11:22:27+00
15	film 2	4	2026-01-20 05:58:17+00
15	film 21	4	2025-12-04 14:49:17+00
15	film 23	1	2026-01-28 19:19:42+00
15	film 24	4	2025-11-07 06:26:16+00
15	film 3	5	2025-12-12 13:34:13+00
15	film 5	1	2025-12-31 03:54:05+00
15	film 8	1	2026-01-17 22:56:10+00
16	film 1	5	2025-12-27 14:38:51+00
16	film 10	5	2025-12-13 05:33:23+00
16	film 11	2	2026-01-12 20:59:14+00
16	film 17	1	2025-10-16 08:21:09+00
16	film 2	1	2025-11-07 18:20:30+00
16	film 22	5	2025-12-22 20:57:52+00
16	film 23	1	2025-11-10 04:13:51+00
16	film 6	2	2025-11-24 18:29:04+00
16	film 8	4	2025-11-29 05:55:56+00
16	film 9	4	2025-12-29 12:17:08+00
17	film 12	2	2025-10-13 07:09:30+00
17	film 13	1	2025-10-21 01:15:31+00
17	film 14	4	2025-11-04 03:19:29+00
17	film 15	4	2026-01-12 13:56:39+00
17	film 2	5	2025-10-29 19:35:20+00
17	film 20	5	2025-11-16 05:31:54+00
17	film 21	4	2025-12-13 23:27:20+00
17	film 22	1	2025-12-05 22:08:58+00
17	film 4	2	2025-12-23 15:26:55+00
17	film 8	5	2025-11-01 23:21:50+00
18	film 12	5	2026-01-15 20:10:39+00
18	film 13	2	2025-11-22 23:09:35+00
18	film 15	4	2026-01-14 22:18:09+00
18	film 17	1	2025-10-18 00:55:50+00
18	film 19	4	2025-10-25 16:30:23+00
18	film 2	3	2025-10-14 13:06:53+00
18	film 20	2	2025-12-31 02:03:14+00
18	film 21	4	2025-12-29 01:55:02+00
18	film 23	3	2025-10-31 09:34:49+00
18	film 7	1	2026-01-11 18:34:56+00
19	film 1	5	2025-12-15 22:06:59+00
19	film 14	1	2025-11-01 22:33:04+00
19	film 15	2	2025-10-11 07:19:32+00
19	film 18	1	2025-11-06 04:40:26+00
19	film 20	2	2025-10-09 23:57:05+00
19	film 22	4	2025-12-19 09:39:07+00
19	film 3	3	2025-11-27 10:01:28+00
19	film 4	4	2025-12-16 19:40:19+00
19	film 5	3	2025-10-15 01:47:52+00
19	film 8	2	2025-11-02 06:59:13+00
20	film 1	3	2025-11-03 15:28:03+00
20	film 10	1	2025-11-18 18:47:56+00
20	film 12	3	2025-12-13 10:09:48+00
20	film 15	3	2025-11-08 17:46:47+00
20	film 2	5	2025-11-06 21:37:03+00
20	film 23	5	2025-12-05 04:39:10+00
20	film 24	4	2025-12-15 06:08:25+00
20	film 5	5	2025-11-14 02:36:11+00
20	film 6	1	2025-10-29 06:56:54+00
20	film 8	5	2026-01-24 19:00:31+00
21	film 10	3	2025-10-25 18:56:49+00
21	film 11	1	2025-10-23 14:04:39+00
21	film 12	4	2026-01-03 17:51:32+00
21	film 17	2	2025-12-29 23:18:38+00
21	film 20	4	2025-11-05 23:58:40+00
21	film 23	3	2026-01-24 07:41:47+00
21	film 5	1	2025-11-04 01:08:35+00
21	film 6	5	2025-12-06 05:48:01+00
21	film 7	3	2026-01-20 03:10:25+00
21	film 8	1	2025-12-24 20:08:07+00
22	film 1	4	2026-01-04 00:09:56+00
22	film 11	4	2026-01-01 04:50:00+00
22	film 12	2	2025-12-17 09:01:16+00
22	film 13	4	2025-10-30 11:04:21+00
22	film 14	3	2025-10-31 03:35:11+00
22	film 15	2	2025-11-26 12:27:19+00
22	film 2	4	2025-10-27 01:14:34+00
22	film 22	5	2025-11-14 08:49:31+00
22	film 5	4	2025-10-26 04:00:19+00
22	film 7	5	2025-12-14 11:12:41+00
23	film 1	4	2025-11-23 11:46:39+00
23	film 10	4	2025-10-27 08:13:02+00
23	film 15	4	2025-12-02 18:11:43+00
23	film 16	3	2026-01-23 05:44:34+00
23	film 2	5	2026-01-03 16:48:11+00
23	film 20	4	2025-11-01 20:00:18+00
23	film 21	3	2025-10-17 05:51:07+00
23	film 22	4	2026-01-19 12:42:05+00
23	film 23	4	2025-11-28 04:37:07+00
23	film 7	2	2025-12-30 17:50:47+00
24	film 10	3	2025-12-03 06:35:22+00
24	film 12	4	2025-12-28 22:08:19+00
24	film 19	4	2025-12-02 11:19:37+00
24	film 2	1	2025-12-28 03:22:35+00
24	film 23	3	2026-01-03 06:27:26+00
24	film 3	4	2026-01-20 13:16:46+00
24	film 4	3	2025-11-01 07:40:12+00
24	film 5	3	2026-01-27 17:02:46+00
24	film 7	2	2026-01-28 19:50:16+00
24	film 9	4	2025-11-10 03:06:33+00
25	film 13	4	2026-01-03 13:59:37+00
25	film 15	4	2025-10-19 13:07:04+00
25	film 19	5	2025-11-06 02:26:18+00
25	film 21	3	2025-12-17 02:55:05+00
25	film 23	2	2025-10-14 07:56:44+00
25	film 24	3	2026-01-13 01:07:45+00
25	film 4	5	2026-01-14 18:21:40+00
25	film 5	4	2025-12-28 23:25:46+00
25	film 6	2	2026-01-09 22:32:34+00
25	film 9	3	2026-01-08 22:22:21+00
26	film 1	3	2025-11-22 09:19:37+00
26	film 12	3	2025-12-30 06:11:57+00
26	film 13	1	2025-11-30 20:42:26+00
26	film 16	4	2025-11-07 00:17:31+00
26	film 17	4	2026-01-28 14:33:53+00
26	film 2	5	2025-11-07 02:42:31+00
26	film 21	1	2026-01-01 15:33:49+00
26	film 23	5	2025-11-11 01:00:57+00
26	film 24	4	2025-12-12 11:42:45+00
26	film 3	3	2025-11-15 11:57:56+00
27	film 11	2	2025-11-16 11:13:20+00
27	film 12	5	2025-10-20 10:29:01+00
27	film 13	2	2025-11-23 15:02:47+00
27	film 14	3	2025-10-26 04:36:44+00
27	film 15	4	2025-11-14 15:14:03+00
27	film 17	4	2025-12-24 00:15:36+00
27	film 24	5	2025-12-16 22:19:09+00
27	film 5	4	2025-11-18 00:51:00+00
27	film 6	4	2025-11-23 19:32:39+00
27	film 7	1	2025-12-23 18:43:11+00
28	film 14	4	2025-11-20 04:49:01+00
28	film 15	3	2025-11-29 23:56:32+00
28	film 16	5	2026-01-25 16:16:42+00
28	film 17	3	2025-10-10 02:56:44+00
28	film 18	3	2025-10-10 18:07:02+00
28	film 2	1	2025-10-17 21:02:43+00
28	film 21	1	2025-11-09 23:51:36+00
28	film 23	4	2025-11-21 12:15:35+00
28	film 24	2	2025-10-21 17:42:23+00
28	film 5	2	2026-01-05 11:18:12+00
29	film 11	4	2026-01-18 17:32:24+00
29	film 15	4	2025-11-27 19:35:36+00
29	film 16	4	2025-12-15 03:46:01+00
29	film 18	3	2025-12-08 23:59:45+00
29	film 20	4	2025-11-15 06:58:01+00
29	film 22	2	2026-01-19 05:18:14+00
29	film 23	4	2025-11-27 03:55:29+00
29	film 3	3	2025-11-14 20:01:50+00
29	film 4	3	2025-10-24 22:15:22+00
29	film 7	3	2025-11-27 23:36:16+00
30	film 1	4	2025-11-19 19:42:54+00
30	film 10	1	2025-10-25 23:53:13+00
30	film 12	5	2025-10-17 00:16:51+00
30	film 15	5	2025-10-24 08:24:09+00
30	film 16	4	2026-01-25 22:04:11+00
30	film 18	4	2025-11-25 04:42:11+00
30	film 2	4	2026-01-02 19:56:37+00
30	film 23	4	2025-10-18 14:06:29+00
30	film 3	4	2025-11-08 05:37:43+00
30	film 8	4	2026-01-13 05:08:51+00
31	film 11	2	2025-12-28 21:20:36+00
31	film 12	1	2025-10-28 13:47:59+00
31	film 14	2	2025-11-20 17:08:38+00
31	film 16	5	2026-01-17 04:28:04+00
31	film 2	3	2025-10-10 14:53:52+00
31	film 23	4	2026-01-21 11:35:56+00
31	film 5	3	2025-12-01 07:02:46+00
31	film 6	3	2026-01-22 10:29:03+00
31	film 8	2	2025-12-05 23:20:14+00
31	film 9	2	2025-10-12 14:03:24+00
32	film 12	1	2025-11-03 13:54:26+00
32	film 13	2	2025-11-05 00:41:49+00
32	film 14	5	2025-12-11 22:15:40+00
32	film 17	4	2025-10-21 22:49:08+00
32	film 18	3	2025-11-21 09:25:26+00
32	film 19	3	2025-12-19 15:10:24+00
32	film 2	4	2025-12-20 20:06:45+00
32	film 24	3	2025-11-22 22:43:42+00
32	film 4	4	2025-12-04 01:37:06+00
32	film 9	1	2026-01-24 18:37:40+00
33	film 13	2	2025-11-23 17:57:40+00
33	film 16	2	2026-01-13 10:21:10+00
33	film 17	1	2025-10-14 10:07:30+00
33	film 18	5	2026-01-23 09:34:03+00
33	film 23	4	2025-12-08 07:31:54+00
33	film 3	5	2026-01-12 08:43:19+00
33	film 4	3	2025-10-24 15:59:40+00
33	film 5	4	2025-12-17 00:08:35+00
33	film 6	4	2026-01-14 03:54:30+00
33	film 7	1	2025-11-21 02:30:22+00
34	film 10	4	2025-11-07 17:36:27+00
34	film 11	1	2025-12-17 13:38:13+00
34	film 13	5	2025-12-15 04:50:43+00
34	film 2	4	2025-10-21 06:40:30+00
34	film 20	4	2025-11-22 05:44:21+00
34	film 21	3	2025-10-13 15:21:24+00
34	film 4	4	2025-11-25 06:12:24+00
34	film 5	2	2025-12-15 00:09:19+00
34	film 7	4	2025-12-07 13:50:13+00
34	film 9	1	2025-12-09 13:37:42+00
35	film 1	4	2025-11-05 22:54:46+00
35	film 11	5	2025-12-22 16:15:08+00
35	film 12	4	2025-10-17 12:20:20+00
35	film 14	4	2025-12-27 18:39:30+00
35	film 19	4	2025-11-11 15:16:39+00
35	film 2	4	2026-01-04 13:13:33+00
35	film 21	2	2025-12-12 05:16:09+00
35	film 24	3	2026-01-21 00:08:13+00
35	film 3	1	2025-12-27 20:17:33+00
35	film 8	5	2025-12-08 22:41:23+00
36	film 1	2	2025-11-26 07:02:00+00
36	film 11	1	2025-10-16 10:08:02+00
36	film 14	3	2025-12-05 05:07:50+00
36	film 17	1	2025-11-11 03:45:32+00
36	film 20	4	2025-10-29 11:58:20+00
36	film 22	1	2025-11-27 09:29:52+00
36	film 23	4	2025-11-07 12:16:13+00
36	film 3	5	2025-12-21 11:35:17+00
36	film 5	2	2025-10-24 14:40:20+00
36	film 8	4	2025-10-26 18:32:42+00
37	film 11	1	2025-10-13 09:16:56+00
37	film 12	4	2025-12-25 02:01:35+00
37	film 13	5	2026-01-13 16:26:23+00
37	film 15	3	2026-01-24 06:09:52+00
37	film 17	3	2025-10-16 19:23:01+00
37	film 22	5	2025-12-24 14:30:21+00
37	film 23	3	2025-10-16 00:36:54+00
37	film 5	1	2025-12-08 17:09:18+00
37	film 6	1	2025-12-26 18:38:04+00
37	film 8	4	2025-10-16 03:40:00+00
38	film 10	2	2025-12-12 13:52:08+00
38	film 11	5	2025-12-04 21:56:07+00
38	film 17	4	2026-01-27 01:22:15+00
38	film 18	2	2025-12-15 06:45:12+00
38	film 19	3	2025-11-09 22:25:53+00
38	film 21	3	2025-12-11 02:11:21+00
38	film 22	1	2026-01-27 06:49:05+00
38	film 23	5	2025-11-25 11:42:14+00
38	film 7	1	2026-01-30 22:52:22+00
38	film 9	3	2025-11-18 22:45:30+00
39	film 1	2	2025-10-21 15:49:39+00
39	film 13	4	2025-11-28 09:23:12+00
39	film 14	4	2025-12-02 11:45:31+00
39	film 15	5	2026-01-01 18:26:48+00
39	film 16	3	2025-10-11 04:18:45+00
39	film 2	1	2026-01-15 05:20:28+00
39	film 20	2	2025-10-23 00:15:33+00
39	film 3	5	2025-12-08 20:06:27+00
39	film 5	2	2026-01-29 22:25:33+00
39	film 6	4	2026-01-20 04:40:32+00
40	film 1	4	2026-01-16 15:54:44+00
40	film 10	5	2025-11-05 21:17:32+00
40	film 11	2	2025-11-16 03:22:06+00
40	film 14	2	2026-01-26 17:59:16+00
40	film 17	1	2025-12-18 16:58:03+00
40	film 18	4	2025-11-22 16:51:13+00
40	film 19	5	2026-01-13 21:01:43+00
40	film 21	4	2025-10-16 10:22:53+00
40	film 4	4	2025-11-26 18:13:08+00
40	film 9	4	2025-12-18 10:59:53+00
100	film 10	1	2026-03-01 00:00:00+00
100	film 15	1	2026-03-01 00:00:00+00
100	film 20	1	2026-03-01 00:00:00+00
100	film 5	1	2026-03-01 00:00:00+00
101	film 1	2	2026-03-01 00:00:00+00
101	film 11	2	2026-03-01 00:00:00+00
101	film 16	2	2026-03-01 00:00:00+00
101	film 6	2	2026-03-01 00:00:00+00
102	film 12	3	2026-03-01 00:00:00+00
102	film 17	3	2026-03-01 00:00:00+00
102	film 2	3	2026-03-01 00:00:00+00
102	film 7	3	2026-03-01 00:00:00+00
103	film 13	4	2026-03-01 00:00:00+00
103	film 18	4	2026-03-01 00:00:00+00
103	film 3	4	2026-03-01 00:00:00+00
103	film 8	4	2026-03-01 00:00:00+00
104	film 14	5	2026-03-01 00:00:00+00
104	film 19	5	2026-03-01 00:00:00+00
104	film 4	5	2026-03-01 00:00:00+00
104	film 9	5	2026-03-01 00:00:00+00
1	film 25	5	2027-01-04 11:31:41.227397+00
\.


--
-- Data for Name: setup; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.setup (only_row, low, high, guessed) FROM stdin;
t	\N	\N	f
\.


--
-- Data for Name: similarity_lists; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.similarity_lists (item_id, neighbor_ids, similarities, supports, intercepts, slopes) FROM stdin;
film 1	{"film 10","film 22","film 13","film 4","film 19","film 11","film 21","film 9"}	{0.04888463,0.03482636,0.0149884205,0.011500498,0.0098366225,0.0066106454,0.006406214,0.0034272037}	{8,6,6,4,3,7,8,5}	{0.020531803,0.0587267,0.074110284,-0.22953373,-0.02742667,0.37003705,0.056655977,0.2899665}	\N
film 10	{"film 1","film 19","film 22","film 7","film 20","film 18","film 9","film 13"}	{0.04888463,0.03511384,0.022233611,0.010293521,0.009676583,0.009397915,0.009282903,0.0075195883}	{8,7,5,8,4,5,8,3}	{-0.3250661,-0.02742667,0.0587267,0.4578699,-0.19603904,0.1309655,0.2899665,0.074110284}	\N
film 11	{"film 5","film 9","film 17","film 14","film 23","film 2","film 8","film 15"}	{0.0537151,0.034153976,0.030981747,0.017506722,0.017063498,0.016420176,0.016321773,0.0105294315}	{9,7,8,8,10,7,7,7}	{0.3890589,0.2899665,0.43352348,-0.066626884,-0.2224222,-0.19705403,-0.17176783,-0.20247541}	\N
film 12	{"film 15","film 9","film 6","film 21","film 24","film 13","film 18"}	{0.071204305,0.043854915,0.017293554,0.011799587,0.0033767854,0.0008681869,0.00031414398}	{11,8,7,7,7,10,4}	{-0.20247541,0.2899665,0.13289668,0.056655977,-0.25324863,0.074110284,0.1309655}	\N
film 13	{"film 7","film 22","film 4","film 19","film 1","film 21","film 10","film 12"}	{0.03552726,0.022733223,0.019978862,0.016828774,0.0149884205,0.012938453,0.0075195883,0.0008681869}	{6,4,6,5,6,8,3,10}	{0.4578699,0.0587267,-0.22953373,-0.02742667,-0.3250661,0.056655977,0.020531803,-0.07978758}	\N
film 14	{"film 15","film 8","film 17","film 2","film 11","film 6","film 20","film 18"}	{0.034720834,0.03266499,0.027410384,0.025923306,0.017506722,0.009280905,0.009202864,0.0029346503}	{9,8,8,10,8,6,4,5}	{-0.20247541,-0.17176783,0.43352348,-0.19705403,0.37003705,0.13289668,-0.19603904,0.1309655}	\N
film 15	{"film 12","film 14","film 21","film 6","film 18","film 17","film 8","film 11"}	{0.071204305,0.034720834,0.028847557,0.028115993,0.019104455,0.01201355,0.011860181,0.0105294315}	{11,9,10,7,8,7,7,7}	{-0.07978758,-0.066626884,0.056655977,0.13289668,0.1309655,0.43352348,-0.17176783,0.37003705}	\N
film 16	{"film 7","film 23","film 19","film 22","film 4","film 18","film 20","film 3"}	{0.031752456,0.022550635,0.012531813,0.008329608,0.004922889,0.0021770557,0.0012829981,0.00073164655}	{6,9,4,5,4,7,4,7}	{0.4578699,-0.2224222,-0.02742667,0.0587267,-0.22953373,0.1309655,-0.19603904,-0.17515393}	\N
film 17	{"film 2","film 11","film 14","film 23","film 15","film 24","film 7","film 20"}	{0.04569742,0.030981747,0.027410384,0.02287843,0.01201355,0.007925082,0.0068188366,0.0002004896}	{11,8,8,12,7,8,7,3}	{-0.19705403,0.37003705,-0.066626884,-0.2224222,-0.20247541,-0.25324863,0.4578699,-0.19603904}	\N
film 18	{"film 3","film 21","film 15","film 19","film 24","film 10","film 20","film 9"}	{0.025630169,0.019951439,0.019104455,0.012262518,0.009906929,0.009397915,0.0049353014,0.0038764356}	{7,6,8,6,4,5,3,4}	{-0.17515393,0.056655977,-0.20247541,-0.02742667,-0.25324863,0.020531803,-0.19603904,0.2899665}	\N
film 19	{"film 10","film 22","film 4","film 13","film 16","film 18","film 1","film 7"}	{0.03511384,0.02893908,0.021033235,0.016828774,0.012531813,0.012262518,0.0098366225,0.002579687}	{7,5,7,5,4,6,3,7}	{0.020531803,0.0587267,-0.22953373,0.074110284,-0.23203725,0.1309655,-0.3250661,0.4578699}	\N
film 2	{"film 23","film 17","film 20","film 14","film 8","film 5","film 11","film 7"}	{0.061680205,0.04569742,0.038446147,0.025923306,0.020148052,0.018027943,0.016420176,0.009400328}	{15,11,6,10,9,9,7,8}	{-0.2224222,0.43352348,-0.19603904,-0.066626884,-0.17176783,0.3890589,0.37003705,0.4578699}	\N
film 20	{"film 2","film 7","film 8","film 15","film 10","film 14","film 23","film 18"}	{0.038446147,0.013464565,0.01176724,0.009680384,0.009676583,0.009202864,0.008140902,0.0049353014}	{6,5,4,8,4,4,6,3}	{-0.19705403,0.4578699,-0.17176783,-0.20247541,0.020531803,-0.066626884,-0.2224222,0.1309655}	\N
film 21	{"film 24","film 15","film 3","film 18","film 13","film 12","film 9","film 1"}	{0.059687216,0.028847557,0.020218372,0.019951439,0.012938453,0.011799587,0.008058391,0.006406214}	{9,10,4,6,8,7,7,8}	{-0.25324863,-0.20247541,-0.17515393,0.1309655,0.074110284,-0.07978758,0.2899665,-0.3250661}	\N
film 22	{"film 7","film 1","film 19","film 13","film 4","film 10","film 16","film 24"}	{0.035098333,0.03482636,0.02893908,0.022733223,0.022700218,0.022233611,0.008329608,0.0017823877}	{7,6,5,4,4,5,5,2}	{0.4578699,-0.3250661,-0.02742667,0.074110284,-0.22953373,0.020531803,-0.23203725,-0.25324863}	\N
film 23	{"film 2","film 5","film 8","film 17","film 16","film 6","film 11","film 20"}	{0.061680205,0.049343687,0.044728424,0.02287843,0.022550635,0.0200426,0.017063498,0.008140902}	{15,12,10,12,9,9,10,6}	{-0.19705403,0.3890589,-0.17176783,0.43352348,-0.23203725,0.13289668,0.37003705,-0.19603904}	\N
film 24	{"film 21","film 3","film 18","film 17","film 6","film 15","film 12","film 22"}	{0.059687216,0.026276335,0.009906929,0.007925082,0.004908813,0.004124927,0.0033767854,0.0017823877}	{9,5,4,8,5,5,7,2}	{0.056655977,-0.17515393,0.1309655,0.43352348,0.13289668,-0.20247541,-0.07978758,0.0587267}	\N
film 3	{"film 24","film 18","film 21","film 15","film 9","film 6","film 16","film 4"}	{0.026276335,0.025630169,0.020218372,0.010121412,0.009501198,0.0066929134,0.00073164655,0.00045043626}	{5,7,4,5,4,3,7,5}	{-0.25324863,0.1309655,0.056655977,-0.20247541,0.2899665,0.13289668,-0.23203725,-0.22953373}	\N
film 4	{"film 22","film 19","film 13","film 7","film 1","film 23","film 5","film 16"}	{0.022700218,0.021033235,0.019978862,0.015013865,0.011500498,0.008020253,0.0057999426,0.004922889}	{4,7,6,7,4,9,7,4}	{0.0587267,-0.02742667,0.074110284,0.4578699,-0.3250661,-0.2224222,0.3890589,-0.23203725}	\N
film 5	{"film 11","film 23","film 8","film 2","film 9","film 4","film 1","film 19"}	{0.0537151,0.049343687,0.0388196,0.018027943,0.006368133,0.0057999426,0.0026641665,0.002361857}	{9,12,7,9,6,7,9,2}	{0.37003705,-0.2224222,-0.17176783,-0.19705403,0.2899665,-0.22953373,-0.3250661,-0.02742667}	\N
film 6	{"film 15","film 23","film 12","film 14","film 3","film 10","film 24","film 20"}	{0.028115993,0.0200426,0.017293554,0.009280905,0.0066929134,0.0053317277,0.004908813,0.002379852}	{7,9,7,6,3,5,5,3}	{-0.20247541,-0.2224222,-0.07978758,-0.066626884,-0.17515393,0.020531803,-0.25324863,-0.19603904}	\N
film 7	{"film 13","film 22","film 16","film 4","film 20","film 10","film 2","film 17"}	{0.03552726,0.035098333,0.031752456,0.015013865,0.013464565,0.010293521,0.009400328,0.0068188366}	{6,7,6,7,5,8,8,7}	{0.074110284,0.0587267,-0.23203725,-0.22953373,-0.19603904,0.020531803,-0.19705403,0.43352348}	\N
film 8	{"film 23","film 5","film 14","film 2","film 11","film 9","film 15","film 20"}	{0.044728424,0.0388196,0.03266499,0.020148052,0.016321773,0.01205544,0.011860181,0.01176724}	{10,7,8,9,7,4,7,4}	{-0.2224222,0.3890589,-0.066626884,-0.19705403,0.37003705,0.2899665,-0.20247541,-0.19603904}	\N
film 9	{"film 12","film 11","film 8","film 3","film 10","film 21","film 5","film 15"}	{0.043854915,0.034153976,0.01205544,0.009501198,0.009282903,0.008058391,0.006368133,0.0039618495}	{8,7,4,4,8,7,6,4}	{-0.07978758,0.37003705,-0.17176783,-0.17515393,0.020531803,0.056655977,0.3890589,-0.20247541}	\N
\.


--
-- Data for Name: user_stats; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.user_stats (user_id, ratings, mean, bias) FROM stdin;
1	10	3.1	-0.024865585443206308
2	10	2.9	-0.18870850442811468
3	10	3.3	0.09224714329783955
4	10	3.3	0.1323535339375265
5	10	2.9	-0.2191117551948373
6	10	3.2	0.020013073101722963
7	10	3	-0.05549163373297642
8	10	3.2	-0.0027175766239688147
9	10	2.7	-0.23909726986241228
10	10	3	-0.11236843123338448
11	10	3	-0.10831346804348364
12	10	2.9	-0.16253549520191982
13	10	3.3	0.10177838002371124
14	10	3.7	0.35028383052508083
15	10	3.2	0.0004958915690675525
16	10	3	-0.07721646683908961
17	10	3.3	0.0332392928382883
18	10	2.9	-0.16337762388130506
19	10	2.7	-0.35570205889611817
20	10	3.5	0.16953643504436974
21	10	2.7	-0.2275811962805633
22	10	3.7	0.3954115831652682
23	10	3.7	0.31140475430151277
24	10	3.1	-0.021438006306009526
25	10	3.5	0.23066417489528082
26	10	3.3	0.03546006521567216
27	10	3.4	0.247182577271715
28	10	2.8	-0.2474186416695902
29	10	3.4	0.1474879018733278
30	10	3.9	0.39987426285276195
31	10	2.7	-0.2890237143801861
32	10	3	-0.09818205499776517
33	10	3.1	0.014110570188888743
34	10	3.2	0.0991989695726622
35	10	3.6	0.23886282061763728
36	10	2.7	-0.29688992826360655
37	10	3	-0.05104793558223184
38	10	2.9	-0.06527940197651065
39	10	3.2	-0.02306705534764762
40	10	3.5	0.2736938587963589
100	4	1	-0.9564412646511816
101	4	2	-0.5192463596125461
102	4	3	-0.0004995413294064758
103	4	4	0.35990071090607906
104	4	5	0.8163701782414232
\.


--
-- Data for Name: weight_lists; Type: TABLE DATA; Schema: itemcf; Owner: old_owner
--

COPY itemcf.weight_lists (item_id, neighbor_ids, weights) FROM stdin;
film 1	{"film 2","film 22","film 10","film 21","film 8","film 24","film 3","film 4"}	{0.08840825,0.0756604,0.06516305,0.03977598,0.035496518,0.034916278,0.03394547,0.033743907}
film 10	{"film 1","film 21","film 22","film 9","film 19","film 13","film 20","film 2"}	{0.07006272,0.058265116,0.056025438,0.05213822,0.04721558,0.037999112,0.030875873,0.030315517}
film 11	{"film 20","film 12","film 2","film 23","film 7","film 18","film 24","film 5"}	{0.04608544,0.039191145,0.036913082,0.03480225,0.028819816,0.025969373,0.024617504,0.02429526}
film 12	{"film 15","film 23","film 19","film 2","film 6","film 17","film 11","film 8"}	{0.0731243,0.06167456,0.04830806,0.04755248,0.04682999,0.039440557,0.03492442,0.034442477}
film 13	{"film 15","film 22","film 10","film 5","film 4","film 1","film 7","film 11"}	{0.048086975,0.045156054,0.03665582,0.036209293,0.030655399,0.029941645,0.026146334,0.022176128}
film 14	{"film 2","film 19","film 8","film 15","film 6","film 24","film 3","film 16"}	{0.05413637,0.05079831,0.047080375,0.04406472,0.034240495,0.029677212,0.027336324,0.02594636}
film 15	{"film 23","film 12","film 21","film 2","film 6","film 13","film 14","film 16"}	{0.07946555,0.07214904,0.058577772,0.055446647,0.0470903,0.045285556,0.04111482,0.040217184}
film 16	{"film 23","film 19","film 15","film 7","film 22","film 18","film 14","film 12"}	{0.083656706,0.044957872,0.044214435,0.041911438,0.0345729,0.031332444,0.026615601,0.024684986}
film 17	{"film 2","film 24","film 12","film 23","film 1","film 14","film 15","film 13"}	{0.0572169,0.052150067,0.046083897,0.04120327,0.028337153,0.024772223,0.021902837,0.020723423}
film 18	{"film 3","film 21","film 16","film 15","film 23","film 4","film 24","film 11"}	{0.05191428,0.03859249,0.033996917,0.03394104,0.031790182,0.030135129,0.028443832,0.027237631}
film 19	{"film 9","film 4","film 12","film 14","film 10","film 16","film 21","film 7"}	{0.06952233,0.06500879,0.05081044,0.050526727,0.045724776,0.043593105,0.04080698,0.026458396}
film 2	{"film 1","film 8","film 23","film 15","film 14","film 17","film 24","film 12"}	{0.08081825,0.07135228,0.06796267,0.051892504,0.04727438,0.045218524,0.044798024,0.043910805}
film 20	{"film 2","film 23","film 11","film 15","film 10","film 12","film 7","film 4"}	{0.054774657,0.05136304,0.047148477,0.0467995,0.032792956,0.02941165,0.025565408,0.0235764}
film 21	{"film 15","film 24","film 10","film 1","film 19","film 2","film 18","film 4"}	{0.06524212,0.06406133,0.05895295,0.043271646,0.042634886,0.03968866,0.03603299,0.025291093}
film 22	{"film 1","film 10","film 7","film 13","film 8","film 16","film 19","film 5"}	{0.082781024,0.057011418,0.05444659,0.04763466,0.036326244,0.035225585,0.02197982,0.018286029}
film 23	{"film 15","film 16","film 2","film 3","film 12","film 8","film 5","film 20"}	{0.0761521,0.07292078,0.06958955,0.060660165,0.058314677,0.056550313,0.042779338,0.042558417}
film 24	{"film 21","film 2","film 17","film 5","film 1","film 14","film 3","film 18"}	{0.065051414,0.05474661,0.04927076,0.04130692,0.038238157,0.03135801,0.030164145,0.026721701}
film 3	{"film 23","film 8","film 18","film 1","film 4","film 24","film 14","film 6"}	{0.06724043,0.048299834,0.046229474,0.035220787,0.030957522,0.02829102,0.027094265,0.025767878}
film 4	{"film 19","film 5","film 9","film 1","film 23","film 3","film 2","film 13"}	{0.066905886,0.047641933,0.045697317,0.03616092,0.03328455,0.031973712,0.03195724,0.031673495}
film 5	{"film 23","film 4","film 24","film 13","film 15","film 12","film 6","film 1"}	{0.053059686,0.05161384,0.043625254,0.04053086,0.038605664,0.035421725,0.030327685,0.029870745}
film 6	{"film 15","film 12","film 23","film 14","film 5","film 3","film 20","film 17"}	{0.05665812,0.05559345,0.05076973,0.038439535,0.03069986,0.029186329,0.01791965,0.016480569}
film 7	{"film 22","film 16","film 2","film 11","film 19","film 13","film 10","film 20"}	{0.060187586,0.04720535,0.035634458,0.031377073,0.030733366,0.030489769,0.027537877,0.027475713}
film 8	{"film 2","film 23","film 3","film 14","film 15","film 1","film 12","film 22"}	{0.08118725,0.06284075,0.04842003,0.04677961,0.03931575,0.03692176,0.036188662,0.03453464}
film 9	{"film 19","film 10","film 4","film 1","film 11","film 12","film 22","film 21"}	{0.07992222,0.058045115,0.051043645,0.03305035,0.025179395,0.02262347,0.017907593,0.016568968}
\.


--
-- Data for Name: orders; Type: TABLE DATA; Schema: public; Owner: old_app
--

COPY public.orders (customer, sku, stars, at) FROM stdin;
101	film 1	2	2026-03-01 00:00:00+00
102	film 2	3	2026-03-01 00:00:00+00
103	film 3	4	2026-03-01 00:00:00+00
104	film 4	5	2026-03-01 00:00:00+00
100	film 5	1	2026-03-01 00:00:00+00
101	film 6	2	2026-03-01 00:00:00+00
102	film 7	3	2026-03-01 00:00:00+00
103	film 8	4	2026-03-01 00:00:00+00
104	film 9	5	2026-03-01 00:00:00+00
100	film 10	1	2026-03-01 00:00:00+00
101	film 11	2	2026-03-01 00:00:00+00
102	film 12	3	2026-03-01 00:00:00+00
103	film 13	4	2026-03-01 00:00:00+00
104	film 14	5	2026-03-01 00:00:00+00
100	film 15	1	2026-03-01 00:00:00+00
101	film 16	2	2026-03-01 00:00:00+00
102	film 17	3	2026-03-01 00:00:00+00
103	film 18	4	2026-03-01 00:00:00+00
104	film 19	5	2026-03-01 00:00:00+00
100	film 20	1	2026-03-01 00:00:00+00
\N	film 1	3	2026-03-01 00:00:00+00
2	film 26	4	2027-01-04 11:31:41.22946+00
\.


--
-- Name: builds_build_id_seq; Type: SEQUENCE SET; Schema: itemcf; Owner: old_owner
--

SELECT pg_catalog.setval('itemcf.builds_build_id_seq', 1, true);


--
-- Name: changes_change_id_seq; Type: SEQUENCE SET; Schema: itemcf; Owner: old_owner
--

SELECT pg_catalog.setval('itemcf.changes_change_id_seq', 421, true);


--
-- Name: followed_rows_arrival_seq; Type: SEQUENCE SET; Schema: itemcf; Owner: old_owner
--

SELECT pg_catalog.setval('itemcf.followed_rows_arrival_seq', 1, false);


--
-- Name: builds builds_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.builds
    ADD CONSTRAINT builds_pkey PRIMARY KEY (build_id);


--
-- Name: changes changes_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.changes
    ADD CONSTRAINT changes_pkey PRIMARY KEY (change_id);


--
-- Name: followed followed_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.followed
    ADD CONSTRAINT followed_pkey PRIMARY KEY (only_row);


--
-- Name: followed_rows followed_rows_key; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.followed_rows
    ADD CONSTRAINT followed_rows_key UNIQUE NULLS NOT DISTINCT (user_id, item_id, rating, rated_at);


--
-- Name: item_clusters item_clusters_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.item_clusters
    ADD CONSTRAINT item_clusters_pkey PRIMARY KEY (item_id);


--
-- Name: item_stats item_stats_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.item_stats
    ADD CONSTRAINT item_stats_pkey PRIMARY KEY (item_id);


--
-- Name: itemcf_version itemcf_version_pkc; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.itemcf_version
    ADD CONSTRAINT itemcf_version_pkc PRIMARY KEY (version_num);


--
-- Name: items items_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (item_id);


--
-- Name: model model_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.model
    ADD CONSTRAINT model_pkey PRIMARY KEY (only_row);


--
-- Name: ratings ratings_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.ratings
    ADD CONSTRAINT ratings_pkey PRIMARY KEY (user_id, item_id) INCLUDE (rating);


--
-- Name: setup setup_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.setup
    ADD CONSTRAINT setup_pkey PRIMARY KEY (only_row);


--
-- Name: similarity_lists similarity_lists_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.similarity_lists
    ADD CONSTRAINT similarity_lists_pkey PRIMARY KEY (item_id);


--
-- Name: user_stats user_stats_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.user_stats
    ADD CONSTRAINT user_stats_pkey PRIMARY KEY (user_id);


--
-- Name: weight_lists weight_lists_pkey; Type: CONSTRAINT; Schema: itemcf; Owner: old_owner
--

ALTER TABLE ONLY itemcf.weight_lists
    ADD CONSTRAINT weight_lists_pkey PRIMARY KEY (item_id);


--
-- Name: changes_by_user; Type: INDEX; Schema: itemcf; Owner: old_owner
--

CREATE INDEX changes_by_user ON itemcf.changes USING btree (user_id);


--
-- Name: item_clusters_by_cluster; Type: INDEX; Schema: itemcf; Owner: old_owner
--

CREATE INDEX item_clusters_by_cluster ON itemcf.item_clusters USING btree (cluster_id);


--
-- Name: item_stats_by_popularity; Type: INDEX; Schema: itemcf; Owner: old_owner
--

CREATE INDEX item_stats_by_popularity ON itemcf.item_stats USING btree (popularity DESC, item_id);


--
-- Name: items_unavailable; Type: INDEX; Schema: itemcf; Owner: old_owner
--

CREATE INDEX items_unavailable ON itemcf.items USING btree (item_id) WHERE (NOT available);


--
-- Name: ratings_by_item; Type: INDEX; Schema: itemcf; Owner: old_owner
--

CREATE INDEX ratings_by_item ON itemcf.ratings USING btree (item_id) INCLUDE (user_id, rating);


--
-- Name: ratings log_deletes; Type: TRIGGER; Schema: itemcf; Owner: old_owner
--

CREATE TRIGGER log_deletes AFTER DELETE ON itemcf.ratings REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION itemcf._log_changes();


--
-- Name: ratings log_inserts; Type: TRIGGER; Schema: itemcf; Owner: old_owner
--

CREATE TRIGGER log_inserts AFTER INSERT ON itemcf.ratings REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION itemcf._log_changes();


--
-- Name: ratings log_truncates; Type: TRIGGER; Schema: itemcf; Owner: old_owner
--

CREATE TRIGGER log_truncates AFTER TRUNCATE ON itemcf.ratings FOR EACH STATEMENT EXECUTE FUNCTION itemcf._log_changes();


--
-- Name: ratings log_updates; Type: TRIGGER; Schema: itemcf; Owner: old_owner
--

CREATE TRIGGER log_updates AFTER UPDATE ON itemcf.ratings REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION itemcf._log_changes();


--
-- Name: orders itemcf_delete_81e7b709; Type: TRIGGER; Schema: public; Owner: old_app
--

CREATE TRIGGER itemcf_delete_81e7b709 AFTER DELETE ON public.orders REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION itemcf._follow('customer', 'sku', 'stars', 'at');


--
-- Name: orders itemcf_insert_81e7b709; Type: TRIGGER; Schema: public; Owner: old_app
--

CREATE TRIGGER itemcf_insert_81e7b709 AFTER INSERT ON public.orders REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION itemcf._follow('customer', 'sku', 'stars', 'at');


--
-- Name: orders itemcf_truncate_81e7b709; Type: TRIGGER; Schema: public; Owner: old_app
--

CREATE TRIGGER itemcf_truncate_81e7b709 AFTER TRUNCATE ON public.orders FOR EACH STATEMENT EXECUTE FUNCTION itemcf._follow('customer', 'sku', 'stars', 'at');


--
-- Name: orders itemcf_update_81e7b709; Type: TRIGGER; Schema: public; Owner: old_app
--

CREATE TRIGGER itemcf_update_81e7b709 AFTER UPDATE ON public.orders REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION itemcf._follow('customer', 'sku', 'stars', 'at');


--
-- Name: SCHEMA itemcf; Type: ACL; Schema: -; Owner: old_owner
--

GRANT USAGE ON SCHEMA itemcf TO old_analyst;
GRANT USAGE ON SCHEMA itemcf TO old_app;


--
-- Name: FUNCTION _follow(); Type: ACL; Schema: itemcf; Owner: old_owner
--

REVOKE ALL ON FUNCTION itemcf._follow() FROM PUBLIC;


--
-- Name: FUNCTION _forget_user(rater itemcf.user_key); Type: ACL; Schema: itemcf; Owner: old_owner
--

REVOKE ALL ON FUNCTION itemcf._forget_user(rater itemcf.user_key) FROM PUBLIC;
GRANT ALL ON FUNCTION itemcf._forget_user(rater itemcf.user_key) TO old_app;


--
-- Name: TABLE model; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.model TO old_analyst;
GRANT SELECT ON TABLE itemcf.model TO old_app;


--
-- Name: FUNCTION _log_changes(); Type: ACL; Schema: itemcf; Owner: old_owner
--

REVOKE ALL ON FUNCTION itemcf._log_changes() FROM PUBLIC;


--
-- Name: TABLE builds; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.builds TO old_analyst;
GRANT SELECT ON TABLE itemcf.builds TO old_app;


--
-- Name: TABLE changes; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.changes TO old_analyst;
GRANT SELECT ON TABLE itemcf.changes TO old_app;


--
-- Name: TABLE follow_backlog; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.follow_backlog TO old_analyst;
GRANT SELECT ON TABLE itemcf.follow_backlog TO old_app;


--
-- Name: TABLE followed; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.followed TO old_analyst;
GRANT SELECT ON TABLE itemcf.followed TO old_app;


--
-- Name: TABLE followed_rows; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.followed_rows TO old_analyst;
GRANT SELECT ON TABLE itemcf.followed_rows TO old_app;


--
-- Name: TABLE item_clusters; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.item_clusters TO old_analyst;
GRANT SELECT ON TABLE itemcf.item_clusters TO old_app;


--
-- Name: TABLE similarity_lists; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.similarity_lists TO old_analyst;
GRANT SELECT ON TABLE itemcf.similarity_lists TO old_app;


--
-- Name: TABLE item_similarities; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.item_similarities TO old_analyst;
GRANT SELECT ON TABLE itemcf.item_similarities TO old_app;


--
-- Name: TABLE item_stats; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.item_stats TO old_analyst;
GRANT SELECT ON TABLE itemcf.item_stats TO old_app;


--
-- Name: TABLE weight_lists; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.weight_lists TO old_analyst;
GRANT SELECT ON TABLE itemcf.weight_lists TO old_app;


--
-- Name: TABLE item_weights; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.item_weights TO old_analyst;
GRANT SELECT ON TABLE itemcf.item_weights TO old_app;


--
-- Name: TABLE itemcf_version; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.itemcf_version TO old_analyst;
GRANT SELECT ON TABLE itemcf.itemcf_version TO old_app;


--
-- Name: TABLE items; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.items TO old_analyst;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE itemcf.items TO old_app;


--
-- Name: TABLE ratings; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.ratings TO old_analyst;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE itemcf.ratings TO old_app;


--
-- Name: TABLE setup; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.setup TO old_analyst;
GRANT SELECT ON TABLE itemcf.setup TO old_app;


--
-- Name: TABLE user_stats; Type: ACL; Schema: itemcf; Owner: old_owner
--

GRANT SELECT ON TABLE itemcf.user_stats TO old_analyst;
GRANT SELECT ON TABLE itemcf.user_stats TO old_app;


--
-- Name: TABLE orders; Type: ACL; Schema: public; Owner: old_app
--

GRANT SELECT,TRIGGER ON TABLE public.orders TO old_owner;


--
-- Name: basket; Type: MATERIALIZED VIEW DATA; Schema: reports; Owner: old_analyst
--

REFRESH MATERIALIZED VIEW reports.basket;


--
-- PostgreSQL database dump complete
--


