"""The other libraries, each used as its documentation shows. Run these through `isolated`."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.harness import THREADS, latency, peak_gigabytes, read_frame, seconds

Pairs = list[tuple[int, int]]


def _matrix(path: Path) -> sparse.csr_matrix:
    frame = read_frame(path)
    return sparse.csr_matrix((frame.rating.to_numpy("float32"), (frame.user_id, frame.item_id)))


def _lenskit_pipeline(frame: Any) -> Any:
    from lenskit.data import from_interactions_df
    from lenskit.knn import ItemKNNScorer
    from lenskit.pipeline import topn_pipeline

    pipeline, dataset = topn_pipeline(ItemKNNScorer(save_nbrs=200), predicts_ratings="raw"), from_interactions_df(frame)
    pipeline.train(dataset)
    return pipeline, dataset


def lenskit(path: Path, pairs: Pairs) -> dict[str, Any]:
    import lenskit
    from lenskit.data import ItemList, RecQuery

    frame, trained = read_frame(path), []
    _lenskit_pipeline(frame[:10_000])  # imports are not timed
    build = seconds(lambda: trained.extend(_lenskit_pipeline(frame)))
    memory, (pipeline, dataset) = peak_gigabytes(), trained
    scorer, matrix, catalogue = (
        pipeline.component("scorer"),
        dataset.interactions().matrix(),
        ItemList.from_vocabulary(dataset.items),
    )

    def bare(user: int, items: Any) -> Any:
        return scorer(RecQuery(user_id=user, history_items=matrix.row_items(user)), items)

    return {
        "build": build,
        "memory": memory,
        "predict": latency(lambda user, item: lenskit.predict(pipeline, user, [item]), pairs)[0],
        "recommend": latency(lambda user, _: lenskit.recommend(pipeline, user, 10), pairs)[0],
        "bare predict": latency(lambda user, item: bare(user, ItemList([item])), pairs)[0],
        "bare recommend": latency(lambda user, _: bare(user, catalogue).top_n(10), pairs)[0],
    }


def similaripy(path: Path, repeats: int) -> dict[str, Any]:
    import similaripy

    items = _matrix(path).T.tocsr()
    return {"neighbors": seconds(lambda: similaripy.cosine(items, k=200, num_threads=THREADS, verbose=False), repeats)}


def implicit(path: Path, pairs: Pairs) -> dict[str, Any]:
    from implicit.nearest_neighbours import CosineRecommender

    matrix, model = _matrix(path).astype("float64"), CosineRecommender(K=200, num_threads=THREADS)
    fit = seconds(lambda: model.fit(matrix, show_progress=False))
    return {"neighbors": fit, "recommend": latency(lambda user, _: model.recommend(user, matrix[user], N=10), pairs)}


def implicit_batch(path: Path, users: list[int]) -> dict[str, Any]:
    from implicit.nearest_neighbours import CosineRecommender

    matrix, model = _matrix(path).astype("float64"), CosineRecommender(K=200, num_threads=THREADS)
    model.fit(matrix, show_progress=False)
    return {"lists": seconds(lambda: model.recommend(users, matrix[users], N=10))}


def lists_of_each(events: Any, users: list[Any]) -> dict[str, dict[Any, list[Any]]]:
    """Top-10 lists by several models with default settings, on who has had what."""
    pairs = events[["user_id", "item_id"]].drop_duplicates()
    return _implicit_lists(pairs, users) | _lenskit_lists(pairs, users)


def _implicit_lists(pairs: Any, users: list[Any]) -> dict[str, dict[Any, list[Any]]]:
    from implicit.als import AlternatingLeastSquares
    from implicit.nearest_neighbours import BM25Recommender, CosineRecommender

    (rows, user_ids), (columns, item_ids) = pairs.user_id.factorize(), pairs.item_id.factorize()
    matrix, asked = sparse.csr_matrix((np.ones(len(pairs)), (rows, columns))), user_ids.get_indexer(users)
    models = {
        "ALS": AlternatingLeastSquares(random_state=0),
        "BM25": BM25Recommender(K=200),
        "cosine": CosineRecommender(K=200),
    }
    lists = {}
    for name, model in models.items():
        model.fit(matrix, show_progress=False)
        found, _ = model.recommend(asked, matrix[asked], N=10)
        lists[f"implicit {name}"] = {
            user: list(item_ids[row[row >= 0]]) for user, row in zip(users, found, strict=True)
        }
    return lists


def _lenskit_lists(pairs: Any, users: list[Any]) -> dict[str, dict[Any, list[Any]]]:
    import lenskit
    from lenskit.als import ImplicitMFScorer
    from lenskit.data import from_interactions_df
    from lenskit.knn import ItemKNNScorer
    from lenskit.pipeline import topn_pipeline
    from lenskit.training import TrainingOptions

    scorers = {"ALS": ImplicitMFScorer(), "item kNN": ItemKNNScorer(feedback="implicit", save_nbrs=200)}
    dataset, lists = from_interactions_df(pairs), {}
    for name, scorer in scorers.items():
        pipeline = topn_pipeline(scorer)
        pipeline.train(dataset, TrainingOptions(rng=0))
        lists[f"LensKit {name}"] = {user: list(lenskit.recommend(pipeline, user, 10).ids()) for user in users}
    return lists


def _surprise_knn() -> Any:
    from surprise import KNNBaseline

    return KNNBaseline(sim_options={"name": "pearson_baseline", "user_based": False}, verbose=False)


def surprise_loop(train: Any, test: Any) -> dict[str, Any]:
    from surprise import Dataset, Reader

    model = _surprise_knn().fit(Dataset.load_from_df(train, Reader()).build_full_trainset())
    pairs, found = list(zip(test.user_id.tolist(), test.item_id.tolist(), strict=True)), []
    elapsed = seconds(lambda: found.extend(model.predict(*pair).est for pair in pairs))
    return {"predict": elapsed, "rmse": float(((test.rating - found) ** 2).mean() ** 0.5)}


def surprise_folds(path: Path, jobs: int) -> dict[str, Any]:
    from surprise import Dataset, Reader
    from surprise.model_selection import cross_validate

    def run() -> None:
        cross_validate(_surprise_knn(), Dataset.load_from_file(path, Reader("ml-100k")), ["rmse"], cv=5, n_jobs=jobs)

    return {"folds": seconds(run)}
