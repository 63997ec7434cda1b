"""The scale is what most users do."""

import numpy as np
import pytest
from support import as_ratings, taste_ratings

from itemcf_db.arrays import SIMILARITIES, WEIGHTS
from itemcf_db.errors import LooksLikeCounts
from itemcf_db.model.fit import fit
from itemcf_db.model.scale import measure_scale, preferences
from itemcf_db.settings import Settings

STARS = taste_ratings(200)


def scale_of(rows):
    ratings = as_ratings(rows)
    return measure_scale(ratings, typical=ratings.values, feedback=None, declared=None)


def ends(rows):
    scale = scale_of(rows)
    return scale.low, scale.high, scale.feedback


@pytest.mark.parametrize("value", [1.7e9, 50, 6, 5.5, 0, -1, -1e15])
@pytest.mark.parametrize(("accounts", "each"), [(1, 1), (1, 20_000), (2, 3000)])
def test_no_row_and_no_busy_account_moves_it(value, accounts, each):
    assert ends([*STARS, *((300 + n, item, value) for n in range(accounts) for item in range(each))]) == (
        1,
        5,
        "explicit",
    )


def test_a_busy_account_does_not_make_stars_look_like_counts():
    assert ends([*STARS, *((300, item, 1) for item in range(50_000))]) == (1, 5, "explicit")


def test_one_account_does_not_turn_events_into_ratings():
    assert ends([*((user, item, 1) for user, item, _ in STARS), (300, 1, 5), (300, 2, 0)]) == (1, 1, "implicit")


def test_among_few_users_only_a_far_value_is_off():
    few = taste_ratings(4)
    assert [ends([*few, (9, 1, value)])[:2] for value in (10, 0, 50)] == [(1, 10), (0, 5), (1, 5)]


def test_a_scale_that_many_change_to_is_picked_up():
    assert ends([(user, item, 2 * rating if user <= 20 else rating) for user, item, rating in STARS])[:2] == (1, 10)


def test_a_rare_step_next_to_the_scale_belongs_to_it():
    assert ends([*STARS, *((300 + n, 1, 0) for n in range(4))])[:2] == (0, 5)


@pytest.mark.parametrize(("usual", "rare"), [(1, 0), (1, -1), (0, 1)])
def test_rare_thumbs_keep_their_meaning(usual, rare):
    scale = scale_of([(user, item, rare if user < 5 and item % 2 else usual) for user, item, _ in STARS])
    assert preferences(np.array(sorted((usual, rare)), float), scale).tolist() == [0, 1]


def test_the_first_single_star_is_on_the_scale():
    assert ends([*((user, item, max(rating, 4)) for user, item, rating in STARS), (300, 1, 1)])[:2] == (1, 5)


def test_a_scale_with_no_steps_holds_every_value():
    values = np.random.default_rng(0).uniform(-10, 10, len(STARS))
    rows = [(user, item, value) for (user, item, _), value in zip(STARS, values, strict=True)]
    assert ends(rows)[:2] == (values.min(), values.max())


def test_counts_are_still_told_from_ratings():
    counts = np.random.default_rng(0).zipf(1.6, len(STARS)) + 1
    with pytest.raises(LooksLikeCounts):
        scale_of([(user, item, count) for (user, item, _), count in zip(STARS, counts, strict=True)])


@pytest.mark.parametrize("preset", ["tuned", "classic", "clustered"])
def test_two_accounts_with_the_same_junk_add_no_pairs(preset):
    settings = Settings.resolve({"preset": preset, "clusters": 1})
    junk = [(user, 100 + n, 1 + n % 5) for user in (300, 301) for n in range(30_000)]
    clean, spoilt = fit(as_ratings(STARS), settings), fit(as_ratings(STARS + junk), settings)
    for kind in (SIMILARITIES, WEIGHTS):
        assert len(spoilt.lists[kind]) == len(clean.lists[kind]) > 0
    assert spoilt.overall.scale == clean.overall.scale
