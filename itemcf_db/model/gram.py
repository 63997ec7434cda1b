"""Chosen cells of the items x items matrix of dot products, which is too large to hold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from itemcf_db.arrays import Array, offsets
from itemcf_db.model.executor import Executor
from itemcf_db.model.kernels.layout import Layout
from itemcf_db.model.kernels.products import Factors, Requests, look_up, place

ANSWER_COST = 12  # in the units of Executor.blocks; high, since the answers under way take memory


@dataclass(frozen=True)
class Gram:
    """The products of two sets of values, which the executor's workers already hold."""

    executor: Executor
    row_costs: Array
    shared: tuple[Any, Any]

    @classmethod
    def of(cls, layout: Layout, left: Array, right: Array, executor: Executor) -> Self:
        shared = executor.share(layout.matrix), executor.share(Factors(left, right))
        return cls(executor, layout.matrix.costs, shared)

    def cells(self, columns: Array, requests: Requests, dtype: type) -> Array:
        """The answers to the requests, end to end."""
        order = np.argsort(requests.rows, kind="stable")
        rows = requests.rows[order]
        starts_a_row = np.diff(rows, prepend=-1) > 0
        costs = ANSWER_COST * requests.counts[order] + np.where(starts_a_row, self.row_costs[rows], 0)
        batches = [order[low:high] for low, high in self.executor.blocks(costs)]

        shared_columns = self.executor.share(columns)
        calls = ((*self.shared, shared_columns, Requests(*(part[batch] for part in requests))) for batch in batches)
        starts = offsets(requests.counts)
        answers: Array = np.empty(starts[-1], dtype)
        for batch, products in zip(batches, self.executor.map(look_up, calls), strict=True):
            place(products, starts[batch], requests.counts[batch], answers)
        return answers
