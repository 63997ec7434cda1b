"""Commands that ask the model."""

from dataclasses import asdict, fields
from typing import Any

import click

from itemcf_db.cli import naming
from itemcf_db.cli.options import command, given
from itemcf_db.cli.output import Output
from itemcf_db.errors import ItemCFError
from itemcf_db.ids import Id
from itemcf_db.recommender import Recommender
from itemcf_db.results import AudienceMember, Cluster, Contribution, Recommendation, SimilarItem

N = click.Option(["-n", "--n"], type=int, default=10, show_default=True, help="How many.")
FILTERS = (
    click.Option(["--include"], multiple=True, metavar="ITEM", help="Choose only among these. Repeatable."),
    click.Option(["--exclude"], multiple=True, metavar="ITEM", help="Never these. Repeatable."),
    click.Option(["--tags"], multiple=True, metavar="TAG", help="Only items with any of these tags. Repeatable."),
    click.Option(["--exclude-tags"], multiple=True, metavar="TAG", help="No items with any of these. Repeatable."),
    click.Option(["--max-per-cluster"], type=int, help="For variety."),
)


def _columns(result: Any) -> list[str]:
    return [column.name for column in fields(result)]


@command()
@click.argument("user", required=False)
@click.argument("item", required=False)
@click.option("--pairs", metavar="FILE", help="Predict for every user and item in a file instead.")
def predict(recommender: Recommender, out: Output, user: str | None, item: str | None, pairs: str | None) -> None:
    """Predict USER's rating of ITEM."""
    if pairs and user is None:
        out.rows(recommender.predict_many(pairs).to_pylist())
    elif user is not None and item is not None and not pairs:
        out.record(recommender.predict(naming.user(recommender, user), naming.item_or_new(recommender, item)))
    else:
        raise click.UsageError("Give a USER and an ITEM, or --pairs FILE.")


@command(N, *FILTERS)
@click.argument("users", nargs=-1)
@click.option(
    "--basket",
    multiple=True,
    metavar="ITEM[=RATING]",
    help="What the user holds now or, with no USERS, a visitor. Repeatable.",
)
@click.option("--in-order", is_flag=True, help="The basket is a session, oldest first.")
@click.option("--all", "everyone", is_flag=True, help="Recommend for every user, into --table or --output.")
@click.option("--table", help="Write the lists to this table.")
@click.option("--output", metavar="FILE", help="Write the lists to this .csv or .parquet file.")
@click.option("--replace", is_flag=True, help="Replace the rows of an existing --table.")
@click.option("--append", is_flag=True, help="Add to the rows of an existing --table.")
@click.option(
    "--sent", multiple=True, metavar="FILE", help="Leave out its pairs, as of an earlier --output. Repeatable."
)
@click.option("--sent-table", multiple=True, metavar="TABLE", help="The same, by user_id and item_id. Repeatable.")
@click.option("--connections", type=int, default=2, show_default=True, help="For --table and --output.")
@click.option("--fill/--no-fill", default=True, help="Fill a short list from popular items.")
@click.option("--rank-by", type=click.Choice(["relevance", "rating"]), default="relevance")
@click.option(
    "--repeats", type=click.Choice(["never", "allow", "only"]), help="List what they already have. Default: never."
)
def recommend(
    recommender: Recommender, out: Output, *, users: tuple[str, ...], basket: tuple[str, ...], n: int, **flags: Any
) -> None:
    """List the best items for USERS (- is a guest), for a basket, or for everyone."""
    everyone, in_order = flags.pop("everyone"), flags.pop("in_order")
    target = {
        name: flags.pop(name) for name in ("table", "output", "replace", "append", "sent", "sent_table", "connections")
    }
    is_written, filters = any(target[name] for name in ("table", "output", "sent", "sent_table")), given(flags)
    if [bool(users or basket), everyone].count(True) != 1 or (basket and is_written and not users):
        raise click.UsageError("Give USERS, --basket or both; or else --all with --table or --output.")
    if (target["replace"] or target["append"]) and not is_written:
        raise click.UsageError("--replace and --append go with --table.")
    if in_order and (users or not basket):
        raise click.UsageError("--in-order goes with --basket alone. A user's ratings have their own times.")
    if "repeats" in filters and not (users or everyone):
        raise click.UsageError("--repeats is about what a user has had, so it needs USERS.")
    if "-" in users and (len(users) > 1 or is_written):
        raise click.UsageError("Ask for a guest's list (-) by itself, with no --table or --output.")
    filters, held = naming.in_filters(recommender, filters), _basket(recommender, basket)
    if users and any(rating is not None for rating in held.values()):
        raise click.UsageError("Beside a user, a --basket takes no ratings. `itemcf rate` stores one.")
    if users and held:
        filters["basket"] = list(held)

    if everyone or is_written:
        target = target if target["table"] or target["output"] else target | {"output": "-"}
        out.refuse_json_for(target["output"])
        rows = recommender.recommend_all(n, user_ids=users or None, **target, **filters)
        if target["output"] != "-":
            out.record({"rows": rows}, f"Wrote {rows:,} rows to {target['table'] or target['output']}.")
    elif not users:
        found = recommender.recommend_for(held, n, in_order=in_order, **filters)
        out.rows(found, columns=_columns(Recommendation))
    elif len(users) == 1:
        user = naming.user_or_guest(naming.user(recommender, users[0]))
        out.rows(recommender.recommend(user, n, **filters), columns=_columns(Recommendation))
    else:
        lists = recommender.recommend_many([naming.user(recommender, user) for user in users], n, **filters)
        out.rows({"user_id": user} | asdict(row) for user, rows in lists.items() for row in rows)


def _basket(recommender: Recommender, entries: tuple[str, ...]) -> dict[Id, Any]:
    """A repeated item takes its last rating and its last place."""
    basket: dict[Id, Any] = {}
    for entry in entries:
        given, rating = entry.rsplit("=", 1) if "=" in entry else (entry, None)
        item = naming.item_or_new(recommender, given)
        basket.pop(item, None)
        basket[item] = rating
    return basket


@command(N, *FILTERS)
@click.argument("items", nargs=-1, required=True)
@click.option("--fill/--no-fill", default=True, help="Fill a short list from popular items.")
def bought_together(recommender: Recommender, out: Output, items: tuple[str, ...], n: int, **filters: Any) -> None:
    """List what is often in one basket with ITEMS."""
    item_ids = [naming.item(recommender, item) for item in items]
    out.rows(
        recommender.bought_together(item_ids, n, **naming.in_filters(recommender, given(filters))),
        columns=_columns(Recommendation),
    )


@command(N, *FILTERS)
def trending(recommender: Recommender, out: Output, n: int, **filters: Any) -> None:
    """List what is popular now."""
    out.rows(
        recommender.trending(n, **naming.in_filters(recommender, given(filters))), columns=_columns(Recommendation)
    )


@command(N, *FILTERS)
@click.argument("item")
def similar(recommender: Recommender, out: Output, item: str, n: int, **filters: Any) -> None:
    """List the items most similar to ITEM, which is an id or a title."""
    found = recommender.similar_items(
        naming.item(recommender, item), n, **naming.in_filters(recommender, given(filters))
    )
    out.rows(found, columns=_columns(SimilarItem))


@command(N)
@click.argument("item")
def audience(recommender: Recommender, out: Output, item: str, n: int) -> None:
    """List the users to tell about ITEM."""
    out.rows(recommender.audience(naming.item(recommender, item), n), columns=_columns(AudienceMember))


@command(N)
@click.argument("words", nargs=-1, required=True)
def find_items(recommender: Recommender, out: Output, words: tuple[str, ...], n: int) -> None:
    """Search the titles for WORDS."""
    found = recommender.find_items(" ".join(words), n)
    if n and not found:
        raise ItemCFError(
            f"No title holds {' '.join(words)!r}. Try fewer words, or load titles with `itemcf load-items`."
        )
    out.rows(found)


@command()
def clusters(recommender: Recommender, out: Output) -> None:
    """List the clusters, with their names."""
    out.rows(recommender.clusters(), columns=_columns(Cluster))


@command()
def tags(recommender: Recommender, out: Output) -> None:
    """List the tags, the commonest first."""
    out.grid(["tag", "items"], list(recommender.tags().items()))


@command()
@click.argument("user")
@click.argument("item")
@click.option("--recommendation", is_flag=True, help="Explain the item's score in a list, not the predicted rating.")
@click.option("--basket", multiple=True, metavar="ITEM", help="Explain its score beside this basket. Repeatable.")
def explain(
    recommender: Recommender, out: Output, *, user: str, item: str, recommendation: bool, basket: tuple[str, ...]
) -> None:
    """Show what adds up to USER's prediction or score for ITEM."""
    user, item_id = naming.user(recommender, user), naming.item_or_new(recommender, item)
    if recommendation or basket or not _predicts_ratings(recommender):
        held = [naming.item_or_new(recommender, given) for given in basket] or None
        parts = recommender.explain_recommendation(naming.user_or_guest(user), item_id, basket=held)
    else:
        parts = recommender.explain_prediction(user, item_id)
    out.rows(parts, columns=_columns(Contribution))
    if out.format == "table":
        out.say(f"Total: {sum(part.contribution for part in parts):.4f}")


def _predicts_ratings(recommender: Recommender) -> bool:
    build = recommender.status().build
    return bool(build and build.settings["feedback"] == "explicit")
