"""`fit` and `update` are functions of their arguments, and need no server."""

from dataclasses import asdict

import numpy as np
import pytest
from reference import Reference
from support import as_ratings, taste_ratings
from threadpoolctl import threadpool_limits

from itemcf_db.arrays import SIMILARITIES, WEIGHTS, Orders, Ratings, no_times
from itemcf_db.model.executor import open_executor
from itemcf_db.model.fit import fit
from itemcf_db.model.rehearsal import rehearse
from itemcf_db.model.stages import Tools
from itemcf_db.model.update import ChangedPairs, Changes, StoredModel, update
from itemcf_db.settings import Settings

ROWS = [(user - 1, item - 1, rating) for user, item, rating in taste_ratings(30, 15, 7)]


def as_dict(pairs):
    return dict(zip(zip(pairs.items.tolist(), pairs.neighbors.tolist(), strict=True), pairs.scores, strict=True))


def reference_for(rows, settings, held=None):
    return Reference({(u, i): r for u, i, r in rows}, settings.model_dump() | {"feedback": "explicit"}, held=held)


@pytest.mark.parametrize("preset", ["tuned", "classic"])
def test_a_model_equals_the_plain_loops(preset):
    settings = Settings.resolve({"preset": preset})
    model, reference = fit(as_ratings(ROWS), settings), reference_for(ROWS, settings)
    similar = {(item, other): value for item in range(15) for other, value in reference.neighbors(item).items()}
    weights = {(item, other): value for item, row in reference.weights().items() for other, value in row.items()}
    assert model.items.bias == pytest.approx([reference.item_bias[item] for item in range(15)])
    assert as_dict(model.lists[SIMILARITIES]) == pytest.approx(similar, abs=1e-6)
    assert as_dict(model.lists[WEIGHTS]) == pytest.approx(weights, abs=1e-6)


def test_fitting_leaves_its_input_alone():
    ratings = as_ratings([*ROWS, (30, 0, 1e9)])
    before = asdict(ratings)
    fit(ratings, Settings())
    np.testing.assert_equal(asdict(ratings), before)


def test_no_number_of_threads_changes_the_model():
    random = np.random.default_rng(0)
    pairs = np.unique(np.column_stack([random.integers(2000, size=60_000), random.zipf(1.2, 60_000) % 9000]), axis=0)
    ratings, models = as_ratings([(user, item, 1) for user, item in pairs]), []
    for threads in (1, 2):
        with threadpool_limits(threads), open_executor(threads=threads) as executor:
            models.append(asdict(fit(ratings, Settings(), tools=Tools(executor=executor))))
    np.testing.assert_equal(*models)


def test_a_patch_holds_the_changed_items_new_pairs_and_leaves_the_model_alone():
    settings, rows = Settings(), [*ROWS, (30, 3, 5), (30, 4, 1)]
    model, ratings = fit(as_ratings(ROWS), settings), as_ratings(rows)
    before = asdict(model)
    stored = StoredModel(
        settings=settings, overall=model.overall, items=model.items, read_lists=lambda kind, *_: model.lists[kind]
    )
    pairs = ChangedPairs(np.array([30, 30]), np.array([3, 4]), np.full(2, np.nan), no_times(2))
    patch = update(
        stored,
        Changes(
            items=np.array([3, 4]),
            pairs=pairs,
            present=0,
            histories=ratings,
            orders=Orders.none(ratings),
            read_items=lambda _: ratings,
        ),
    )

    found = {pair[0]: value for pair, value in as_dict(patch.lists[WEIGHTS]).items() if pair[1] == 3}
    assert found == pytest.approx(reference_for(rows, settings).weights_into(3), abs=1e-6)
    assert (patch.items.ratings - model.items.ratings).nonzero()[0].tolist() == [3, 4]
    np.testing.assert_equal(asdict(model), before)


def test_one_user_less_leaves_the_others_rehearsal_as_it_was():
    def last_steps(times):
        users, items = np.divmod(np.arange(8 * len(times)), 8)
        ratings = Ratings.from_triples(users, items, np.ones(len(users)), 8, times=times[users])
        return rehearse(
            ratings, ratings.values, Ratings.none(len(times), 8), cut=400, seed=0
        ).last_steps.targets.items.tolist()

    of_everybody = last_steps(np.arange(400))
    assert len(set(of_everybody)) == 8 and last_steps(np.arange(1, 400)) == of_everybody[1:]
    assert len(set(last_steps(np.zeros(400, np.int64)))) == 8
