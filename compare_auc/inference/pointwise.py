"""Estimates and their variances at many points of a curve at once.

On a decision or calibration curve, a row's influence on each point depends only on its weight and on its
*cell*, which is its label and the stretch of scores that it lies in. So the rows are summed by cell once, and
the cost of a point does not grow with their number. The formulas are those of `variance.delong` and
`variance.obuchowski`, for one segment whose class sizes are not fixed.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy import sparse

from compare_auc.arrays import Array
from compare_auc.inference.evidence import Estimates
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.power_sums import PowerSums
from compare_auc.variance.delong import delong_moments
from compare_auc.variance.effective_size import EffectiveSizes
from compare_auc.variance.moments import Moments
from compare_auc.variance.obuchowski import design_effect, obuchowski_moments

_MOST_CLUSTER_SUMS = 4_000_000  # clusters x points that are held at a time


@dataclass(frozen=True)
class Cells:
    """The rows of one segment, in `count` cells, of which the odd ones hold the positives.

    Where a method takes `effects`, that is a points x cells table of each point's derivative with respect to
    the weight of a row in each cell.
    """

    sample: Sample
    sizes: EffectiveSizes
    cell: Array
    count: int

    @cached_property
    def weights(self) -> Array:
        return np.bincount(self.cell, self.sample.weights, self.count).astype(np.float64)

    def _weight_powers(self, power: int) -> Array:
        sample = self.sample
        if not sample.weighted:
            return self.weights
        return np.bincount(self.cell, sample.copy_weights**power * sample.copies, self.count)

    def _by_row(self, effects: Array) -> Moments:
        squares = effects * effects
        by_cell = squares * self._weight_powers(2)
        sums = PowerSums(
            by_cell[:, ::2].sum(axis=1),
            by_cell[:, 1::2].sum(axis=1),
            (squares * effects) @ self._weight_powers(3),
            (squares * squares) @ self._weight_powers(4),
        )
        return delong_moments(PowerSums(*np.array(sums)[:, None]), self.sample.class_rows, stratified=False)

    @cached_property
    def _cluster_weights(self) -> list[Any]:
        """For each class, a sparse table of the weight that each cluster has in each cell."""
        sample, (codes, edges) = self.sample, self.sample.clusters
        table = sparse.csc_array((sample.row_weights, (codes, self.cell)), (edges[-1], self.count))
        return [table[:, side::2].tocsr() for side in (0, 1)]

    def _by_cluster(self, effects: Array) -> Moments:
        size, sums = max(_MOST_CLUSTER_SUMS // self._cluster_weights[0].shape[0], 1), []
        for start in range(0, len(effects), size):
            q, p = (self._cluster_weights[side] @ effects[start : start + size, side::2].T for side in (0, 1))
            whole = (p + q) ** 2
            sums.append([x.sum(axis=0) for x in (q * q, p * p, whole, whole * (p + q), whole * whole)])
        negatives, positives, squares, cubes, fourths = np.concatenate(sums, axis=1)[:, None]
        by_class, whole_clusters = (
            PowerSums(negatives, positives, cubes, fourths),
            PowerSums(squares, 0 * squares, cubes, fourths),
        )
        return obuchowski_moments(by_class, whole_clusters, self.sizes, stratified=False)

    @np.errstate(divide="ignore", invalid="ignore")
    def estimates(self, values: Array, effects: Array, step: Array) -> Estimates:
        """The points' estimates. `step` is how far one unseen row could move each, before the design."""
        moments, sizes, units = self._by_row(effects), self.sizes, self.sample.n_rows
        if sizes.n_clusters is not None:
            independent, moments, units = moments.variance, self._by_cluster(effects), sizes.n_clusters[0]
            step = step * design_effect(moments.variance, independent, step[None], sizes)[0]
        moments = moments[0] if units > 1 else replace(moments[0], variance=np.nan * values)
        return Estimates.of(values, moments, sizes, step * sizes.unseen_weight, 0 * values)
