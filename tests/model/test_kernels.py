"""Each kernel equals the NumPy expression in its docstring."""

import numpy as np
import pytest
from scipy import sparse

from itemcf_db.arrays import ItemStats, Pairs, Ratings, offsets, spans
from itemcf_db.model.executor import IN_THIS_THREAD
from itemcf_db.model.kernels import products, ridge, successors
from itemcf_db.model.kernels import rows as sparse_rows
from itemcf_db.model.kernels.layout import lay_out
from itemcf_db.model.kernels.ticks import tick_of
from itemcf_db.model.neighbors import find_neighbors
from itemcf_db.model.shortlists import best_pairs
from itemcf_db.model.sums import item_counts
from itemcf_db.settings import Settings

# Long histories make `drain` scan a row, and short ones make it walk the row's entries.
DENSITIES = [0.5, 0.02]


def random_ratings(density, users=40, items=90):
    random = np.random.default_rng(1)
    dense = random.normal(size=(users, items)) * (random.random((users, items)) < density)
    rated = np.nonzero(dense)
    ratings = Ratings.from_triples(*rated, dense[rated], items)
    return dense, ratings, lay_out(ratings, item_counts(ratings), np.zeros(items, bool))


@pytest.mark.parametrize("density", DENSITIES)
def test_the_layout_sorts_each_users_entries_by_row(density):
    _, ratings, layout = random_ratings(density)
    users = np.repeat(np.arange(len(ratings.lengths)), ratings.lengths)
    order = np.lexsort((layout.row_of[ratings.items], users))
    assert (layout.matrix.rows == layout.row_of[ratings.items][order]).all()
    assert (layout.values(ratings.values) == ratings.values[order]).all()


@pytest.mark.parametrize("density", DENSITIES)
def test_look_up_gives_cells_of_the_product(density):
    dense, ratings, layout = random_ratings(density)
    by_row, rows = dense[:, layout.matrix.labels], np.arange(ratings.item_count)
    factors = products.Factors(layout.values(ratings.values), layout.values(ratings.values**2))
    found = products.look_up(layout.matrix, factors, rows, products.Requests(rows, np.zeros_like(rows), rows))
    assert found == pytest.approx((by_row.T @ by_row**2)[np.tril_indices(len(rows), -1)])


def test_place():
    starts, counts, values = np.array([6, 0, 3]), np.array([2, 1, 0]), np.array([1.0, 2, 3])
    found, expected = np.zeros((2, 8))
    products.place(values, starts, counts, found)
    expected[spans(starts, counts)] = values
    assert (found == expected).all()


@pytest.mark.parametrize("density", DENSITIES)
def test_the_search_finds_the_largest_shrunk_cosines(density):
    dense, ratings, layout = random_ratings(density)
    norms = np.maximum(np.linalg.norm(dense, axis=0), 1e-9)
    rated, every = (dense != 0).astype(int), np.ones(ratings.item_count, bool)
    support = rated.T @ rated
    expected = (dense / norms).T @ (dense / norms) * support / (support + 3)
    np.fill_diagonal(expected, 0)

    similar = find_neighbors(
        layout,
        layout.values(ratings.values / norms[ratings.items]),
        ItemStats.blank(len(every)).updated(every, ratings=item_counts(ratings)),
        fitted=every,
        settings=Settings(shrinkage=3, min_support=1, stored_neighbors=4),
        executor=IN_THIS_THREAD,
    ).similar
    largest = -np.sort(-expected)[:, :4]
    assert similar.scores == pytest.approx(largest[largest > 0])
    assert similar.scores == pytest.approx(expected[similar.items, similar.neighbors])
    assert (similar.values["supports"] == support[similar.items, similar.neighbors]).all()


def test_the_heaps_sort_and_cut():
    random = np.random.default_rng(2)
    items, neighbors = np.divmod(random.permutation(400)[:250], 20)
    scores = random.choice([-3.0, -1, 0.5, 1, 2], 250)
    order = np.lexsort((neighbors, -np.abs(scores), items))
    order = order[np.arange(250) - offsets(np.bincount(items))[items[order]] < 5]
    best, _ = best_pairs(Pairs(items, neighbors, {"scores": scores}), 5, np.zeros(20))
    assert (best.items.tolist(), best.neighbors.tolist()) == (items[order].tolist(), neighbors[order].tolist())


def test_solve_is_ridge_regression():
    x = np.random.default_rng(3).random((30, 6))
    gram, target, others = x.T @ x + 2 * np.eye(6), 2, [0, 1, 3, 4, 5]
    regressions = ridge.Regressions(np.array([6]), np.array([target]), np.arange(6), gram[np.tril_indices(6, -1)])
    found = ridge.solve(regressions, gram.diagonal().copy())
    assert found[others] == pytest.approx(np.linalg.solve(gram[np.ix_(others, others)], gram[others, target]), rel=1e-5)
    assert found[target] == pytest.approx(1 / np.linalg.inv(gram)[target, target], rel=1e-5)


@pytest.mark.parametrize("count", [1, 2, 3, 8, 37])
def test_tick_of(count):
    ends, times = 3 * np.arange(count), np.arange(-2, 3 * count + 2)
    assert (tick_of(ends, times) == np.searchsorted(ends[:-1], times)).all()


def test_steps_are_in_order_of_time_and_grouped_by_row():
    _, ratings, _ = random_ratings(0.3)
    times = np.random.default_rng(4).permutation(len(ratings.items))
    steps = successors.in_order(ratings.starts, ratings.items, times)
    assert (steps["row"] == ratings.items[np.lexsort((times, ratings.users))]).all()
    row_starts, grouped = successors.group_by_row(steps, ratings.item_count)
    assert (row_starts == offsets(item_counts(ratings))).all()
    assert (grouped == np.argsort(steps["row"], kind="stable")).all()


def test_looking_into_rows_with_repeats_equals_the_dense_matrix():
    random = np.random.default_rng(0)
    starts = np.arange(0, 601, 30)
    scores = sparse.csr_array(
        (random.normal(size=600).astype(np.float32), random.integers(25, size=600), starts), (20, 25)
    )
    marks, factors = sparse.csr_array(1.0 * (random.random((20, 25)) < 0.3)), random.uniform(0.5, 2, 25)
    dense = scores.toarray()
    assert sparse_rows.values_at(scores, marks) == pytest.approx(dense[marks.nonzero()], abs=1e-5)
    for found, row in zip(
        sparse_rows.best_unmarked(scores, factors, marks, 6), dense * factors * (marks.toarray() == 0), strict=True
    ):
        assert sorted(found[found >= 0]) == sorted(column for column in np.argsort(-row)[:6] if row[column] > 0)
