"""One self-contained HTML file about the served model."""

from importlib.resources import files
from pathlib import Path

import jinja2

from itemcf_db.errors import ItemCFError
from itemcf_db.evaluation import charts
from itemcf_db.evaluation.evaluate import evaluate
from itemcf_db.evaluation.splits import Plan
from itemcf_db.jobs.export import replacing
from itemcf_db.progress import Progress
from itemcf_db.store import browsing, status
from itemcf_db.store.database import Database
from itemcf_db.store.schema import Shape

BROWSED_ITEMS, MAPPED_ITEMS, NEIGHBORS = 2000, 1000, 10
LISTED_CLUSTERS, TITLES = 60, 5
EVALUATED_USERS = 2000


def write_report(database: Database, shape: Shape, path: Path, progress: Progress) -> Path:
    state = status.read_status(database, shape)
    if not state.build or not state.build.items:
        raise ItemCFError("There is no model to report on. Load ratings and run `itemcf build`.")
    with replacing(path) as partial:
        evaluation = evaluate(database, shape, Plan(max_users=EVALUATED_USERS), {}, progress)
        progress("drawing", 0, None)
        items = browsing.leading_items(database, BROWSED_ITEMS, NEIGHBORS)
        template = (files("itemcf_db.evaluation") / "report.html").read_text("utf-8")
        page = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined).from_string(template)
        html = page.render(
            status=state,
            evaluation=evaluation,
            clusters=browsing.clusters(database, LISTED_CLUSTERS, TITLES),
            items=[item[:5] for item in items],
            mapped=min(len(items), MAPPED_ITEMS),
            colour=charts.colour,
            shape_chart=charts.data_shape(browsing.histograms(database)),
            accuracy_chart=charts.accuracy(evaluation),
            cluster_chart=charts.cluster_map(items[:MAPPED_ITEMS]),
        )
        partial.write_text(html, "utf-8")
    return path
