"""Scores the lists of a rehearsal under any blend.

personal = max((taste + content_weight * content) / liked ** history_power + next_weight * next, 0)
score = (1 + lift_weight * (lift - 1)) * personal + trend_weight * trend_share
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from itemcf_db.arrays import Array, Blend, Pairs, Ratings
from itemcf_db.model import list_parts
from itemcf_db.model.kernels.rows import best_unmarked, values_at
from itemcf_db.model.rehearsal import Cases
from itemcf_db.model.sums import as_matrix

CANDIDATES, TRENDING_CANDIDATES = 40, 80
BLOCK = 500  # cases, whose scores then stay in cache
DISCOUNTS = 1 / np.log2(np.arange(10) + 2)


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


def blocks_of(cases: Cases) -> list[Array]:
    """The numbers of the cases that have a target, a few at a time."""
    judged = np.flatnonzero(cases.targets.lengths)
    return [judged[start : start + BLOCK] for start in range(0, len(judged), BLOCK)]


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
