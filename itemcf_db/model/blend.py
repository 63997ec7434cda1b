"""Chooses how much taste, content, next steps and trends count in a list, on a rehearsal of the latest events.

personal = max((taste + content_weight * content) / liked ** history_power + next_weight * next, 0)
score = (1 + lift_weight * (lift - 1)) * personal + trend_weight * trend_share
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from itemcf_db.arrays import PLAIN, Array, Blend, Pairs, Ratings
from itemcf_db.model import list_parts
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels.rows import best_unmarked, values_at
from itemcf_db.model.rehearsal import Cases, Rehearsal
from itemcf_db.model.sums import as_matrix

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
CANDIDATES, TRENDING_CANDIDATES = 40, 80
BLOCK = 500  # cases, whose scores then stay in cache
DISCOUNTS = 1 / np.log2(np.arange(10) + 2)
# A comeback is judged on the present, as real lists are. Last steps lie all over the past, where trends cannot help.
# So comebacks count for more, the more of them there are.
WEIGHT_PER_COMEBACK, ENOUGH_COMEBACKS = 0.02, 300
# A rehearsal understates lift: its trends are older than a served model's, and miss ratings that were later repeated.
LIFT_ALLOWANCE = 0.05
ENOUGH_TO_CHOOSE = 300  # cases
CONVINCING = 1.5  # standard errors, with fewer cases
MOSTLY_RIGHT = 0.5  # nDCG
TOLERATED_LOSS = 0.02  # the aim is to lose under 3%, and a rehearsal only estimates it
MOST_FORGONE = 0.15  # of the best score on comebacks; films and shops forgo under 0.05
SPARSE_FROM, SPARSE_UNDER = 200, 10  # items, and ratings to an item
TREND_BESIDE_CONTENT = 3.0
CONTENT_WEIGHTS = (0.1, 0.3, 0.6, 1.0)  # never 0, or a new item would never be shown


class Rehearsed(NamedTuple):
    """The model as it stood at the cut, for the whole catalogue."""

    weights: Pairs
    successors: Pairs
    content: Pairs
    lift: Array
    trend_share: Array
    score_budget: int


@dataclass(frozen=True)
class Contest:
    """Cases x candidates: the parts of the scores of the items that could top each list."""

    taste: Array
    content: Array
    liked: Array
    next: Array
    lift: Array
    trend_share: Array
    own: list[Array]
    """Scores for buying again, where that is allowed."""
    targets: tuple[Array, ...]
    """The cases and columns of the candidates that were wanted."""
    ideal: Array

    @classmethod
    def of(cls, cases: Cases, model: Rehearsed, own: Sequence[sparse.csr_array] = ()) -> Self:
        """Each case must have a target."""
        cases = Cases(*(replace(ratings, item_count=len(model.lift)) for ratings in cases))
        own = [
            sparse.csr_array((part.data, part.indices, part.indptr), (part.shape[0], len(model.lift))) for part in own
        ]
        likes = cases.histories.where(cases.histories.values > 0)
        taste, liked = list_parts.taste(likes, model.weights, model.score_budget)
        content, _ = list_parts.taste(likes, model.content, model.score_budget // 2)
        next_steps = list_parts.next_steps(likes, model.successors, model.score_budget)
        barred = _marks(cases.histories.where(cases.histories.values <= 0) if own else cases.histories)
        candidates, wanted = _candidates([taste, content, next_steps, *own], model, barred), _marks(cases.targets)

        lengths = np.diff(candidates.indptr)
        rows, items = np.repeat(np.arange(len(lengths)), lengths), candidates.indices
        columns = np.arange(len(rows)) - candidates.indptr[rows]

        def padded(values: Array) -> Array:
            table = np.zeros((len(lengths), lengths.max(initial=0)), np.float32)
            table[rows, columns] = values
            return table

        return cls(
            taste=padded(values_at(taste, candidates)),
            content=padded(values_at(content, candidates)),
            liked=liked.clip(1)[:, None].astype(np.float32),
            next=padded(values_at(next_steps, candidates)),
            lift=padded(model.lift[items]),
            trend_share=padded(model.trend_share[items]),
            own=[padded(values_at(part, candidates)) for part in own],
            targets=np.nonzero(padded(values_at(wanted, candidates))),
            ideal=DISCOUNTS.cumsum()[cases.targets.lengths.clip(max=len(DISCOUNTS)) - 1],
        )

    def ndcg(self, blend: Blend, again: Array | float = 0) -> Array:
        """Of each case."""
        taste = self.taste + blend.content_weight * self.content
        personal = np.maximum(taste / self.liked**blend.history_power + blend.next_weight * self.next + again, 0)
        scores = (1 + blend.lift_weight * (self.lift - 1)) * personal + (blend.trend_weight or 1e-9) * self.trend_share
        cases, columns = self.targets
        ranks = np.count_nonzero(scores[cases] >= scores[cases, columns][:, None], axis=1) - 1
        gains = np.append(DISCOUNTS, 0)[ranks.clip(0, len(DISCOUNTS))]
        return np.asarray(np.bincount(cases, gains, len(self.ideal)) / self.ideal)


class _Gains(NamedTuple):
    """Of each choice over some other blend, as a share of the best score."""

    mean: Array
    error: Array
    best: float
    cases: int


def best_blend(rehearsal: Rehearsal, model: Rehearsed, executor: Executor) -> Blend:
    """First how much time counts, which the catalogue has no say in; then how much content does."""
    shared = executor.share(model)
    kinds = [
        list(executor.map(Contest.of, ((cases.take(block), shared) for block in blocks_of(cases))))
        for cases in (rehearsal.comebacks, rehearsal.last_steps)
    ]

    def gains(choices: list[Blend], over: Blend) -> list[_Gains]:
        return [_gains(contests, choices, over, executor) for contests in kinds]

    without_content = [replace(choice, content_weight=0) for choice in CHOICES]
    best = _best_in_time(*gains(without_content, over=replace(PLAIN, content_weight=0)))
    if not len(model.content):
        return best
    choices = [replace(best, content_weight=weight) for weight in CONTENT_WEIGHTS]
    comebacks, last_steps = gains(choices, over=choices[0])
    if comebacks.cases + last_steps.cases < ENOUGH_TO_CHOOSE:
        return best
    is_harmless = (comebacks.mean >= 0) & (last_steps.mean >= 0)
    return choices[np.where(is_harmless, _likely_gains(comebacks, last_steps), -np.inf).argmax()]


def beside_content(blend: Blend, ratings: Array) -> Blend:
    """Where items have few `ratings`, lists are short, and any faint likeness would come before the popular fill."""
    rated = ratings[ratings > 0]
    is_sparse = len(rated) >= SPARSE_FROM and rated.mean() < SPARSE_UNDER
    is_plain = blend in (PLAIN, FOR_SMALL_DATA)
    return replace(blend, trend_weight=TREND_BESIDE_CONTENT) if is_sparse and is_plain else blend


def _likely_gains(comebacks: _Gains, last_steps: _Gains) -> Array:
    weight = WEIGHT_PER_COMEBACK * comebacks.cases
    return weight * (comebacks.mean - comebacks.error / 2) + last_steps.mean - last_steps.error / 2


def _best_in_time(comebacks: _Gains, last_steps: _Gains) -> Blend:
    """The largest likely gain over lists that ignore time, among the blends that harm neither kind of case."""
    if comebacks.cases + last_steps.cases < ENOUGH_TO_CHOOSE:
        return FOR_SMALL_DATA if _favour_the_usual(comebacks, last_steps) else PLAIN

    is_harmless = comebacks.mean + comebacks.error >= 0
    if comebacks.cases < ENOUGH_COMEBACKS:  # strong next steps mislead users who were long away, and few would show it
        is_harmless &= [choice.next_weight <= FOR_SMALL_DATA.next_weight for choice in CHOICES]
    is_harmless = _sparing_the_past(is_harmless, comebacks, last_steps)
    weight = WEIGHT_PER_COMEBACK * comebacks.cases
    likely = _likely_gains(comebacks, last_steps)
    preferred = likely + weight * LIFT_ALLOWANCE * np.array([choice.lift_weight for choice in CHOICES])
    eligible = np.flatnonzero(is_harmless & (likely > 0))
    return CHOICES[eligible[preferred[eligible].argmax()]] if len(eligible) else PLAIN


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


def blocks_of(cases: Cases) -> list[Array]:
    """The numbers of the cases that have a target, a few at a time."""
    judged = np.flatnonzero(cases.targets.lengths)
    return [judged[start : start + BLOCK] for start in range(0, len(judged), BLOCK)]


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


def _marks(ratings: Ratings) -> sparse.csr_array:
    return as_matrix(ratings, np.ones(len(ratings.items), np.float32))


def _candidates(parts: list[sparse.csr_array], model: Rehearsed, seen: sparse.csr_array) -> sparse.csr_array:
    """Marks the best few unseen items by each part of the score, and the unseen ones among the trending."""
    trending = np.argsort(-model.trend_share, kind="stable")[:TRENDING_CANDIDATES]
    best = [best_unmarked(part, model.lift**0.5, seen, CANDIDATES) for part in parts]
    items = np.hstack([np.tile(trending, (seen.shape[0], 1)), *best])
    cells = np.nonzero(items >= 0)[0], items[items >= 0]
    marks = sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), seen.shape).sign()
    return (marks - marks * seen).sorted_indices()
