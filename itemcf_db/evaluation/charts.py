"""The report's figures, as inline SVG."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from scipy import sparse
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize

from itemcf_db.results import Evaluation
from itemcf_db.safe_text import for_terminal

BLUE, GREY = "#2f6db3", "#b4bac2"
LABELLED_CLUSTERS, MOST_TICKS = 24, 6
STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
}


@matplotlib.rc_context(STYLE)
def data_shape(histograms: dict[str, list[tuple[Any, ...]]]) -> str:
    figure = Figure(figsize=(10, 2.4))
    for axes, (title, bins) in zip(figure.subplots(1, len(histograms)), histograms.items(), strict=True):
        places, every = np.arange(len(bins)), 1 + (len(bins) - 1) // MOST_TICKS
        or_more = "+" if "per" in title else ""
        axes.bar(places, [count for _, count in bins], color=BLUE)
        axes.set_xticks(places[::every], [f"{_short(value)}{or_more}" for value, _ in bins][::every])
        axes.set_title(title, loc="left")
    return _svg(figure)


@matplotlib.rc_context(STYLE)
def accuracy(evaluation: Evaluation) -> str:
    titles = {
        "rmse": "RMSE (lower is better)",
        "ndcg": f"nDCG@{evaluation.n} (higher is better)",
        "hit_rate": "Hit rate (higher is better)",
    }
    panels = {name: title for name, title in titles.items() if getattr(evaluation, name) is not None}
    figure = Figure(figsize=(10, 1.7))
    for axes, (name, title) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        rivals = {who.replace("_", " "): scores[name] for who, scores in evaluation.baselines.items() if name in scores}
        values = rivals | {"this model": getattr(evaluation, name)}
        axes.barh(list(values), list(values.values()), color=[GREY] * len(rivals) + [BLUE])
        axes.hlines(len(rivals), *evaluation.intervals[name], color="black")
        ends = [*rivals.values(), evaluation.intervals[name][1]]
        for place, (value, end) in enumerate(zip(values.values(), ends, strict=True)):
            axes.annotate(f"{value:.3f}", (end, place), xytext=(4, 0), textcoords="offset points", va="center")
        axes.margins(x=0.3)
        axes.locator_params("x", nbins=4)
        axes.set_title(title, loc="left")
    return _svg(figure)


@matplotlib.rc_context(STYLE)
def cluster_map(items: list[tuple[Any, ...]], names: dict[int, str]) -> str:
    """Items that share top-N weights, or a cluster, lie close together."""
    _, _, ratings, clusters, *_ = map(np.array, zip(*(item[:4] for item in items), strict=True))
    points = _layout(items, clusters)
    figure = Figure(figsize=(10, 6))
    axes = figure.subplots()
    axes.scatter(
        points[:, 0],
        points[:, 1],
        s=8 + 70 * ratings / max(ratings.max(), 1),
        c=[colour(c) for c in clusters],
        linewidths=0,
        alpha=0.8,
    )
    placed: list[Any] = []
    span = np.maximum(np.ptp(points, axis=0), 1e-9)
    for cluster in list(dict.fromkeys(clusters.tolist()))[:LABELLED_CLUSTERS]:
        members = np.flatnonzero(clusters == cluster)
        centre = np.median(points[members], axis=0)
        if all((np.abs(centre - other) / span > (0.27, 0.05)).any() for other in placed):
            placed.append(centre)
            label = textwrap.shorten(for_terminal(f"{cluster}: {names.get(cluster, '')}"), 36, placeholder="...")
            box = {"fc": "white", "ec": colour(cluster), "alpha": 0.8, "pad": 2}
            axes.annotate(label, tuple(centre), (0, 18), textcoords="offset points", ha="center", bbox=box)
    axes.margins(0.14, 0.08)
    axes.set_axis_off()
    return _svg(figure)


def colour(cluster: int) -> str:
    return matplotlib.colors.to_hex(matplotlib.colormaps["tab20"]((2 * cluster + cluster // 10) % 20))


def _short(value: float) -> str:
    return str(EngFormatter(places=0, sep="")(value)) if abs(value) >= 1000 else f"{value:.3g}"


def _layout(items: list[tuple[Any, ...]], clusters: Any) -> Any:
    if len(items) < 5:
        return np.column_stack([np.arange(len(items)), clusters]).astype(float)
    place = {item[0]: number for number, item in enumerate(items)}
    links = sparse.lil_array((len(items), len(items)))
    for number, (*_, neighbors, weights) in enumerate(items):
        for neighbor, weight in zip(neighbors, weights, strict=True):
            if weight > 0 and neighbor in place:
                links[number, place[neighbor]] = weight
    direct = normalize((links + links.T).toarray())
    features = np.hstack([normalize(direct @ direct + direct), 0.5 * (clusters[:, None] == np.unique(clusters))])
    return TSNE(perplexity=min(50, len(items) / 2.5), init="random", max_iter=500, random_state=0).fit_transform(
        features
    )


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its own fonts
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]
