"""Ratings, items, the model, the change log and the state of `follow`."""

import sqlalchemy as sa
from alembic import context, op

revision = "0001"
down_revision = None

# Names are unqualified: env.py has put the schema on the search path.
TABLES = """
CREATE DOMAIN user_key AS {user_type};
CREATE DOMAIN item_key AS {item_type};

CREATE TYPE prediction AS (rating float8, source text, neighbors int);
CREATE TYPE recommendation AS (rank int, item_id item_key, score float8, source text);
CREATE TYPE similar_item AS (rank int, item_id item_key, similarity float8, support int);
CREATE TYPE contribution AS (item_id item_key, contribution float8, kind text, rating float8, weight float8);
CREATE TYPE followed_change AS (
    user_id user_key, item_id item_key, rating float8, rated_at timestamptz, copies bigint
);

CREATE TABLE ratings (
    user_id user_key NOT NULL {user_check},
    item_id item_key NOT NULL {item_check},
    rating float8 NOT NULL DEFAULT 1
        CONSTRAINT rating_is_finite CHECK (rating BETWEEN '-1e15'::float8 AND '1e15'::float8) {scale_check},
    rated_at timestamptz DEFAULT now(),
    PRIMARY KEY (user_id, item_id) INCLUDE (rating)
);
CREATE INDEX ratings_by_item ON ratings (item_id) INCLUDE (user_id, rating);
COMMENT ON TABLE ratings IS 'One row per user and item. Write to it with plain SQL: it counts at commit.';
COMMENT ON COLUMN ratings.rating IS 'A finite number. 1 for an event, such as a purchase.';
COMMENT ON COLUMN ratings.rated_at IS 'NULL where the loaded file had no times.';

CREATE TABLE items (
    item_id item_key PRIMARY KEY {item_check},
    title text,
    tags text[] NOT NULL DEFAULT '{{}}',
    available boolean NOT NULL DEFAULT true
);
CREATE INDEX items_unavailable ON items (item_id) WHERE NOT available;
COMMENT ON TABLE items IS 'Optional facts about items. Changes count at commit, with no build.';
COMMENT ON COLUMN items.tags IS 'recommend(tags => ...) keeps the items that have any of the given tags.';
COMMENT ON COLUMN items.available IS 'An item set to false is never recommended.';

CREATE TABLE setup (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    low float8,
    high float8,
    guessed boolean NOT NULL
);
COMMENT ON TABLE setup IS 'How the schema was made. low and high are the scale given to init, if any.';
COMMENT ON COLUMN setup.guessed IS 'Made by load-items, so the first ratings may still choose the id types.';

CREATE TABLE builds (
    build_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind text NOT NULL CHECK (kind IN ('build', 'refresh')),
    reason text,
    finished_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    settings jsonb NOT NULL,
    ratings bigint NOT NULL,
    users bigint NOT NULL,
    items bigint NOT NULL,
    changes bigint NOT NULL,
    recomputed_items bigint NOT NULL,
    seconds jsonb NOT NULL
);
COMMENT ON TABLE builds IS 'The latest 1,000 builds and refreshes. The newest is the one being served.';
COMMENT ON COLUMN builds.reason IS 'Why a refresh became a full build.';
COMMENT ON COLUMN builds.changes IS 'Changed ratings that this run took in.';

CREATE TABLE model (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    feedback text NOT NULL,
    centering text NOT NULL,
    estimator text NOT NULL,
    neighbors int,
    damping float8 NOT NULL,
    score_budget int NOT NULL,
    global_mean float8 NOT NULL,
    low float8 NOT NULL,
    high float8 NOT NULL,
    preference_low float8 NOT NULL,
    preference_high float8 NOT NULL,
    drift bigint NOT NULL,
    requested jsonb NOT NULL
);
COMMENT ON TABLE model IS 'What queries need to know of the served model. Empty before the first build.';
COMMENT ON COLUMN model.drift IS 'Ratings changed since the last full build.';
COMMENT ON COLUMN model.requested IS 'The settings as given, which a build with no settings repeats.';

CREATE TABLE item_stats (
    item_id item_key PRIMARY KEY,
    ratings int NOT NULL,
    popularity float8 NOT NULL,
    bias float8 NOT NULL,
    center float8 NOT NULL,
    norm float8 NOT NULL,
    residual float8 NOT NULL,
    similarity_floor float8 NOT NULL,
    weight_floor float8 NOT NULL,
    provisional boolean NOT NULL,
    deferred int NOT NULL
);
CREATE INDEX item_stats_by_popularity ON item_stats (popularity DESC, item_id);
COMMENT ON TABLE item_stats IS 'One row per rated item, as of its last build or refresh.';
COMMENT ON COLUMN item_stats.popularity IS 'The sum of its raters'' preferences. Orders the popular fill.';
COMMENT ON COLUMN item_stats.center IS 'The item''s part of what is subtracted before the cosine.';
COMMENT ON COLUMN item_stats.residual IS 'What its top-N regression leaves unexplained.';
COMMENT ON COLUMN item_stats.similarity_floor IS 'The least similarity that can enter its list.';
COMMENT ON COLUMN item_stats.weight_floor IS 'The least absolute weight that can enter its list.';
COMMENT ON COLUMN item_stats.provisional IS 'First rated after the last full build.';
COMMENT ON COLUMN item_stats.deferred IS 'Changes that wait until they add up to refresh_share.';

CREATE TABLE user_stats (
    user_id user_key PRIMARY KEY,
    ratings int NOT NULL,
    mean float8 NOT NULL,
    bias float8 NOT NULL
);
COMMENT ON TABLE user_stats IS 'A cache. Queries pass over it for a user who has pending changes.';

CREATE TABLE item_clusters (item_id item_key PRIMARY KEY, cluster_id int NOT NULL);
CREATE INDEX item_clusters_by_cluster ON item_clusters (cluster_id);
COMMENT ON TABLE item_clusters IS 'The k-means cluster of each rated item. Cluster 0 is the largest.';

CREATE TABLE similarity_lists (
    item_id item_key PRIMARY KEY,
    neighbor_ids item_key[] NOT NULL,
    similarities real[] NOT NULL,
    supports int[] NOT NULL,
    intercepts real[],
    slopes real[]
) WITH (toast_tuple_target = 8160);
ALTER TABLE similarity_lists
    ALTER neighbor_ids SET STORAGE EXTERNAL, ALTER similarities SET STORAGE EXTERNAL,
    ALTER supports SET STORAGE EXTERNAL, ALTER intercepts SET STORAGE EXTERNAL,
    ALTER slopes SET STORAGE EXTERNAL;
COMMENT ON TABLE similarity_lists IS 'Each item''s neighbours, best first. Read it as item_similarities.';
COMMENT ON COLUMN similarity_lists.intercepts IS 'A neighbour votes intercept + slope * rating. NULL: 0.';
COMMENT ON COLUMN similarity_lists.slopes IS 'NULL: 1.';

CREATE TABLE weight_lists (
    item_id item_key PRIMARY KEY,
    neighbor_ids item_key[] NOT NULL,
    weights real[] NOT NULL
) WITH (toast_tuple_target = 8160);
ALTER TABLE weight_lists ALTER neighbor_ids SET STORAGE EXTERNAL, ALTER weights SET STORAGE EXTERNAL;
COMMENT ON TABLE weight_lists IS 'Each item''s top-N weights, largest first. Read it as item_weights.';

CREATE TABLE changes (
    change_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id user_key,
    item_id item_key,
    ratings bigint NOT NULL DEFAULT 1,
    changed_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX changes_by_user ON changes (user_id);
COMMENT ON TABLE changes IS 'Changes that no refresh has seen. A row with no ids calls for a full build.';

CREATE TABLE followed (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    source regclass NOT NULL,
    copied boolean NOT NULL DEFAULT false
);
COMMENT ON TABLE followed IS 'The table that ratings follows, if any.';

CREATE TABLE followed_rows (
    user_id user_key,
    item_id item_key,
    rating float8,
    rated_at timestamptz,
    copies bigint NOT NULL,
    arrival bigint GENERATED BY DEFAULT AS IDENTITY,
    CONSTRAINT followed_rows_key UNIQUE NULLS NOT DISTINCT (user_id, item_id, rating, rated_at)
);
COMMENT ON TABLE followed_rows IS 'The followed table''s rows, counted. Rows with no ids: unusable ones.';

CREATE TABLE follow_backlog (change followed_change NOT NULL);
COMMENT ON TABLE follow_backlog IS 'Followed writes that met a lock. The next refresh applies them.';
"""


def id_check(column: str, id_type: str) -> str:
    if id_type != "text":
        return ""
    return f"CONSTRAINT {column}_has_1_to_1000_bytes CHECK (octet_length({column}) BETWEEN 1 AND 1000)"


def upgrade() -> None:
    options = context.get_x_argument(as_dictionary=True) | context.config.attributes
    user_type, item_type = (options.get(name, "bigint") for name in ("user_type", "item_type"))
    if not {user_type, item_type} <= {"bigint", "text", "uuid"}:
        raise ValueError("user_type and item_type must each be bigint, text or uuid")
    scale = [float(end) for end in options.get("scale") or ()]
    scale_check = "CONSTRAINT rating_is_on_the_scale CHECK (rating BETWEEN {!r} AND {!r})"
    op.get_bind().exec_driver_sql(
        TABLES.format(
            user_type=user_type,
            item_type=item_type,
            user_check=id_check("user_id", user_type),
            item_check=id_check("item_id", item_type),
            scale_check=scale_check.format(*scale) if scale else "",
        )
    )
    low, high = scale or (None, None)
    setup = sa.text("INSERT INTO setup (low, high, guessed) VALUES (:low, :high, :guessed)")
    op.execute(setup.bindparams(low=low, high=high, guessed=bool(options.get("guessed"))))


def downgrade() -> None:
    op.execute(
        """
        DROP TABLE ratings, items, setup, builds, model, item_stats, user_stats, item_clusters,
            similarity_lists, weight_lists, changes, followed, followed_rows, follow_backlog;
        DROP TYPE prediction, recommendation, similar_item, contribution, followed_change;
        DROP DOMAIN user_key, item_key;
        """
    )
