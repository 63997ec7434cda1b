"""Chooses how much taste, content, next steps and trends count in a list, on a rehearsal of the latest events."""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from itemcf_db.arrays import PLAIN, Array, Blend
from itemcf_db.model.contest import Contest, Rehearsed, blocks_of
from itemcf_db.model.executor import Executor
from itemcf_db.model.rehearsal import Rehearsal

FOR_SMALL_DATA = Blend(history_power=0.5, next_weight=2.5, lift_weight=0.5, trend_weight=0)
CHOICES = [
    Blend(
        history_power=0.5,
        next_weight=next_weight,
        lift_weight=lift_weight,
        trend_weight=round(trend * (1 + next_weight), 2),
    )
    for next_weight, lift_weight, trend in product((0, 1, 2.5, 6, 15), (0, 0.5, 0.75, 1), (0, 0.15, 0.3, 0.6, 1.2, 2.5))
]
# A comeback is judged on the present, as real lists are. Last steps lie all over the past, where trends cannot help.
# So comebacks count for more, the more of them there are.
WEIGHT_PER_COMEBACK, ENOUGH_COMEBACKS = 0.02, 300
# A rehearsal understates lift: its trends are older than a served model's, and miss ratings that were later repeated.
LIFT_ALLOWANCE = 0.05
ENOUGH_TO_CHOOSE = 300  # cases
CONVINCING = 1.5  # standard errors, with fewer cases
MOSTLY_RIGHT = 0.5  # nDCG
TOLERATED_LOSS = 0.03  # a shop's lift costs last steps about 2%, so a lower limit would drop it by chance
MOST_FORGONE = 0.15  # of the best score on comebacks; films and shops forgo under 0.05
SPARSE_FROM, SPARSE_UNDER = 200, 10  # items, and ratings to an item
TREND_BESIDE_CONTENT = 3.0
CONTENT_WEIGHTS = (0.1, 0.3, 0.6, 1.0)  # never 0, or a new item would never be shown


class _Gains(NamedTuple):
    """Of each choice over some other blend, as a share of the best score."""

    mean: Array
    error: Array
    best: float
    cases: int


def best_blend(rehearsal: Rehearsal, model: Rehearsed, executor: Executor, *, unfitted_trend: float) -> Blend:
    """First how much time counts, which the catalogue has no say in; then how much content does."""
    shared = executor.share(model)
    kinds = [
        list(executor.map(Contest.of, ((cases.take(block), shared) for block in blocks_of(cases))))
        for cases in (rehearsal.comebacks, rehearsal.last_steps)
    ]

    def gains(choices: list[Blend], over: Blend) -> list[_Gains]:
        return [_gains(contests, choices, over, executor) for contests in kinds]

    without_content = [replace(choice, content_weight=0) for choice in CHOICES]
    comebacks, last_steps = gains(without_content, over=replace(PLAIN, content_weight=0))
    if comebacks.cases + last_steps.cases < ENOUGH_TO_CHOOSE:
        usual = FOR_SMALL_DATA if _favour_the_usual(comebacks, last_steps) else PLAIN
        return replace(usual, trend_weight=unfitted_trend)
    best = _best_in_time(comebacks, last_steps) or replace(PLAIN, trend_weight=unfitted_trend)
    if not len(model.content):
        return best
    choices = [replace(best, content_weight=weight) for weight in CONTENT_WEIGHTS]
    comebacks, last_steps = gains(choices, over=choices[0])
    is_harmless = (comebacks.mean >= 0) & (last_steps.mean >= 0)
    return choices[np.where(is_harmless, _likely_gains(comebacks, last_steps), -np.inf).argmax()]


def trend_beside_content(ratings: Array) -> float:
    """For a blend that no rehearsal has chosen.

    Where items have few `ratings`, lists are short, and any faint likeness would come before the popular fill.
    """
    rated = ratings[ratings > 0]
    return TREND_BESIDE_CONTENT if len(rated) >= SPARSE_FROM and rated.mean() < SPARSE_UNDER else 0


def _likely_gains(comebacks: _Gains, last_steps: _Gains) -> Array:
    weight = WEIGHT_PER_COMEBACK * comebacks.cases
    return weight * (comebacks.mean - comebacks.error / 2) + last_steps.mean - last_steps.error / 2


def _best_in_time(comebacks: _Gains, last_steps: _Gains) -> Blend | None:
    """The largest likely gain over lists that ignore time, among the blends that harm neither kind of case."""
    is_harmless = comebacks.mean + comebacks.error >= 0
    if comebacks.cases < ENOUGH_COMEBACKS:  # strong next steps mislead users who were long away, and few would show it
        is_harmless &= [choice.next_weight <= FOR_SMALL_DATA.next_weight for choice in CHOICES]
    is_harmless = _sparing_the_past(is_harmless, comebacks, last_steps)
    weight = WEIGHT_PER_COMEBACK * comebacks.cases
    likely = _likely_gains(comebacks, last_steps)
    preferred = likely + weight * LIFT_ALLOWANCE * np.array([choice.lift_weight for choice in CHOICES])
    eligible = np.flatnonzero(is_harmless & (likely > 0))
    return CHOICES[eligible[preferred[eligible].argmax()]] if len(eligible) else None


def _sparing_the_past(allowed: Array, comebacks: _Gains, last_steps: _Gains) -> Array:
    """The allowed choices that lose little on last steps, or all of them where that would cost comebacks dearly.

    So it is with news: old steps led to items that nobody wants now, and a list that finds those is a bad one.
    """
    sparing = allowed & (last_steps.mean >= -TOLERATED_LOSS)
    forgone = (comebacks.mean - comebacks.error)[allowed].max(initial=0) - comebacks.mean[sparing].max(initial=0)
    return allowed if forgone > MOST_FORGONE else sparing


def _favour_the_usual(comebacks: _Gains, last_steps: _Gains) -> bool:
    """A few cases cannot choose among many blends, but they can say whether one has earned its place."""
    usual, kinds = CHOICES.index(FOR_SMALL_DATA), (comebacks, last_steps)
    gain = sum(kind.cases * kind.mean[usual] for kind in kinds)
    error = math.hypot(*(kind.cases * kind.error[usual] for kind in kinds))
    leaves_little_to_gain = last_steps.best >= MOSTLY_RIGHT
    return bool(gain >= 0 if leaves_little_to_gain else gain > CONVINCING * error)


def _gains(contests: list[Contest], choices: list[Blend], over: Blend, executor: Executor) -> _Gains:
    count = sum(len(contest.ideal) for contest in contests)
    if count < 2:
        return _Gains(np.zeros(len(choices)), np.zeros(len(choices)), 0, 0)
    ndcgs = np.hstack(list(executor.map(_ndcgs, ((contest, [over, *choices]) for contest in contests))))
    best = float(ndcgs[1:].mean(axis=1).max())
    differences = (ndcgs[1:] - ndcgs[0]) / max(best, 1e-9)
    return _Gains(differences.mean(axis=1), differences.std(axis=1) / np.sqrt(count), best, count)


def _ndcgs(contest: Contest, blends: list[Blend]) -> Array:
    return np.array([contest.ndcg(blend) for blend in blends])
