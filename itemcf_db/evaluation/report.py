"""One self-contained HTML file about the served model."""

import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from mako.template import Template

from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation import charts
from itemcf_db.evaluation.evaluate import evaluate
from itemcf_db.evaluation.splits import Plan
from itemcf_db.outputs import replacing
from itemcf_db.progress import Progress
from itemcf_db.store import status
from itemcf_db.store.connection.database import Database
from itemcf_db.store.model import browsing
from itemcf_db.store.schema.shape import Shape

BROWSED_ITEMS, MAPPED_ITEMS, NEIGHBORS = 2000, 1000, 10
LISTED_CLUSTERS, TITLES = 60, 5
TRENDING = 10
EVALUATED_USERS = 2000


def write_report(database: Database, shape: Shape, path: Path, plan: Plan, progress: Progress) -> Path:
    state = status.read_status(database, shape)
    if not state.build or not state.build.items:
        raise ItemCFError("There is no model to report on. Load ratings and run `itemcf build`.")
    with replacing(path) as partial:
        evaluation = evaluate(database, shape, replace(plan, max_users=EVALUATED_USERS), {}, progress)
        progress("drawing", 0, None)
        with database.transaction() as session:
            items = browsing.leading_items(session, BROWSED_ITEMS, NEIGHBORS)
            clusters = browsing.clusters(session, LISTED_CLUSTERS, TITLES)
            trending = browsing.trending(session, TRENDING)
            histograms = browsing.histograms(session)
        template = (files("itemcf_db.evaluation") / "report.html").read_text("utf-8")
        page = Template(template, default_filters=["h"], strict_undefined=True)  # "h" escapes every value
        html = page.render(
            status=state,
            evaluation=evaluation,
            repeats=plan.repeats,
            most_users=EVALUATED_USERS,
            clusters=clusters,
            trending=trending,
            searchable=len(items),
            items_json=json.dumps([item[:5] for item in items]),
            mapped=min(len(items), MAPPED_ITEMS),
            colour=charts.colour,
            shape_chart=charts.data_shape(histograms),
            accuracy_chart=charts.accuracy(evaluation),
            cluster_chart=charts.cluster_map(items[:MAPPED_ITEMS], {cluster: name for cluster, name, _, _ in clusters}),
        )
        partial.write_text(html, "utf-8")
    return path
