"""`itemcf demo`: load, build and answer, in a schema of its own."""

import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from itemcf_db.cli.data import report_load
from itemcf_db.cli.made_up import NEW_FILM, made_up_films
from itemcf_db.cli.model import report_build
from itemcf_db.cli.options import CONNECTION, connection_flag
from itemcf_db.cli.output import Output, progress_bar
from itemcf_db.errors import ItemCFError, LooksLikeCounts
from itemcf_db.ids import Id
from itemcf_db.recommender import Recommender
from itemcf_db.store.connection.database import Database
from itemcf_db.store.model import browsing

SCHEMA = "itemcf_demo"


@click.command(params=list(CONNECTION))
@click.argument("path", required=False)
def demo(path: str | None, url: str | None, schema: str | None) -> None:
    """See it work, on made-up films or on the ratings at PATH."""
    url, schema = connection_flag("url"), connection_flag("schema") or SCHEMA
    with progress_bar() as bar, Recommender(url, schema, progress=bar.report) as recommender:
        out = Output("table", bar)
        if schema != SCHEMA and recommender.status().user_type:
            raise ItemCFError(f"The demo would replace schema {schema!r}. Leave out --schema, or name a new one.")
        _load(recommender, out, path)
        out.say("Building. The first build on a machine also compiles, which takes about 15 s.")
        try:
            built = recommender.build()
        except LooksLikeCounts:
            out.say("The values look like counts, so this builds with --feedback implicit.")
            built = recommender.build(feedback="implicit")
        report_build(out, built)
        user = _show_answers(recommender, Database(url, schema), out, built.settings["feedback"] == "explicit")
        if path is None:
            _show_time_and_news(recommender, out, user)
        flag, literal = f"--schema {shlex.quote(schema)}", user if isinstance(user, int) else f"'{user}'"
        for line in (
            "",
            "Ask it yourself:",
            f"  itemcf recommend {shlex.quote(str(user))} {flag}",
            f"  itemcf sql {shlex.quote(f'SELECT * FROM {schema}.recommend({literal})')}",
            f"  itemcf report {flag}",
            "",
            "Then use your own file, or a MovieLens folder or zip from https://grouplens.org/datasets/movielens/:",
            "  itemcf load ratings.csv",
            "  itemcf load-items movies.csv",
            "  itemcf build",
        ):
            out.say(line)


def _load(recommender: Recommender, out: Output, path: str | None) -> None:
    recommender.drop()
    if path is None:
        out.say("The films, the viewers and their ratings below are all made up.")
    ratings, items = (path, path) if path else made_up_films()
    report_load(out, recommender.load(ratings))
    if path is None or Path(path).is_dir() or path.lower().endswith(".zip"):
        try:
            report_load(out, recommender.load_items(items))
        except ItemCFError as error:
            out.say(f"Going on without titles. {error}")


def _show_answers(recommender: Recommender, database: Database, out: Output, explicit: bool) -> Id:
    with database.own_session() as session:
        user = browsing.typical_user(session)
        liked, largest = browsing.favourites(session, user, 5), browsing.clusters(session, 4, 2)
    out.grid(["item_id", "title", "rating"], liked, f"User {user} likes")
    rows = []
    for pick in recommender.recommend(user, n=5):
        reasons = [part for part in recommender.explain_recommendation(user, pick.item_id) if part.item_id is not None]
        titles = dict.fromkeys(str(part.title or part.item_id) for part in reasons if part.contribution > 0)
        because = "; ".join(list(titles)[:2])
        predicted = {"predicted": f"{recommender.predict(user, pick.item_id).rating:.1f}"} if explicit else {}
        rows.append({"title": pick.title or pick.item_id, **predicted, "because they like": because or "(popular)"})
    out.rows(rows, f"Recommended for user {user}, the likeliest choice first")
    out.rows(recommender.similar_items(liked[0][0], n=5), f"Similar to {liked[0][1]}")
    clusters = [(name, size, "; ".join(titles)) for _, name, size, titles in largest]
    out.grid(["cluster", "items", "most rated"], clusters, "The largest clusters")
    return user


def _show_time_and_news(recommender: Recommender, out: Output, user: Id) -> None:
    """These rest on what the made-up data holds."""
    out.rows(recommender.trending(3), "Trending now: recent releases, not all-time favourites")
    new = recommender.find_items(NEW_FILM["title"])[0]
    out.rows(recommender.similar_items(new.item_id, 3), f"Similar to {new.title}, a new film that nobody has rated")
    out.rows(recommender.audience(new.item_id, 3), "Whom to tell about it")
    favourite = recommender.recommend(user, 1, repeats="only")[0]
    for weeks_ago in (2, 1, 0):
        recommender.record(user, favourite.item_id, "watch", happened_at=datetime.now(UTC) - timedelta(weeks=weeks_ago))
    again = recommender.recommend(user, 3, repeats="allow")
    out.rows(again, f"User {user} has watched {favourite.title} every week. With repeats allowed")
