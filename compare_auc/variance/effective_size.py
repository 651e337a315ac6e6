"""How much independent information a design holds: effective sizes and degrees of freedom.

A *unit* is what was sampled independently: a cluster if there are clusters, and otherwise a row. Let h be
a unit's share of its class's weight, and H2, H3 and H4 the sums of h^2, h^3 and h^4. The allowances here
are exact, or nearly so, when the units' means are independent and equally variable, which is the working
model of Bell and McCaffrey (2002) for few clusters. For rows of equal weight they all vanish.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from compare_auc.arrays import Array, Parallel
from compare_auc.inputs.keys import Segments, bounds_of, stable_order
from compare_auc.inputs.outcomes.binary import as_binary
from compare_auc.inputs.sample import Sample, kish_size, segment_sums, smaller_class
from compare_auc.kernels.weight_sums import sum_powers_by_class
from compare_auc.variance.anticipated import LabelModel, compute_weight_ratio


class RowSums(NamedTuple):
    """Sums over the rows of each segment and class. Those of separate rows add up."""

    rows: Array
    powers: Array | None  # the first four powers of any sampling weights, as 4 x segments x 2
    logs: Array | None  # their logarithms, and the squares of those

    @classmethod
    def of(cls, sample: Sample) -> RowSums:
        if not sample.weighted:
            return cls(sample.class_rows, None, None)
        weights, grouping = sample.copy_weights, (sample.counts, sample.positive, sample.bounds)
        powers, logs = (
            sum_powers_by_class(weights, *grouping, 4),
            sum_powers_by_class(sample.log_weights, *grouping, 2),
        )
        return cls(sample.class_rows, powers, logs)

    def fit_label_model(self) -> LabelModel | None:
        if self.powers is None or self.logs is None:
            return None
        return LabelModel.fit(self.rows, self.powers[0], self.logs)


class ClusterSums(NamedTuple):
    """The same for the clusters' total weights in each class. Those of separate clusters add up."""

    units: Array
    powers: Array
    n_clusters: Array

    @classmethod
    def of(cls, sample: Sample) -> ClusterSums:
        codes, edges = sample.clusters
        totals = np.bincount(2 * codes + sample.positive, sample.weights, 2 * edges[-1]).astype(np.float64)

        def summed(values: Array) -> Array:
            return np.array([segment_sums(values[side::2], edges) for side in (0, 1)]).T

        squares = totals * totals
        powers = list(map(summed, (totals, squares, squares * totals, squares * squares)))
        return cls(summed(totals > 0), np.array(powers), np.diff(edges))


@dataclass(frozen=True)
class EffectiveSizes(Parallel):
    """The size of each segment, in rows and in independent units.

    The first five arrays are segments x 2, with the negatives first.
    """

    rows: Array
    effective_rows: Array  # Kish's, under sampling weights
    units: Array
    effective_units: Array  # H2^2 / H4: how many equal units would estimate the variance as steadily
    leverage: Array  # 2 H3 / H2 - H2: the share of the variance that is lost by centring on the estimate
    unseen_weight: Array  # for each segment; see `compute_weight_ratio`
    n_clusters: Array | None = None  # for each segment
    n_folds: Array | None = None  # for each segment
    n_classes: int | None = None
    label_model: LabelModel | None = None  # under sampling weights

    @classmethod
    def of_equal_rows(cls, rows: Array) -> EffectiveSizes:
        return cls(rows, rows, rows, rows, 1 / np.maximum(rows, 1), np.ones(len(rows)))

    @classmethod
    def of(
        cls, by_row: RowSums, by_cluster: ClusterSums | None = None, anticipated: Array | None = None
    ) -> EffectiveSizes:
        """`anticipated` is from `LabelModel.sum_weights`."""
        rows, powers, _ = by_row
        sizes = cls.of_equal_rows(rows)
        if powers is not None:
            sizes = replace(
                sizes._with_units(rows, powers),
                effective_rows=kish_size(*powers[:2]),
                unseen_weight=compute_weight_ratio(powers, powers if anticipated is None else anticipated),
                label_model=by_row.fit_label_model(),
            )
        return sizes if by_cluster is None else sizes._with_units(*by_cluster)

    def with_folds(self, within: EffectiveSizes, edges: Array) -> EffectiveSizes:
        """Influence values are centred within each fold, so the leverage is the mean of the folds' own.

        The folds of segment s are `within[edges[s]:edges[s + 1]]`.
        """
        n_folds = np.diff(edges)
        leverage = np.stack([segment_sums(column, edges) for column in within.leverage.T], axis=1)
        return replace(self, leverage=leverage / np.maximum(n_folds, 1)[:, None], n_folds=n_folds)

    def _with_units(self, units: Array, powers: Array, n_clusters: Array | None = None) -> EffectiveSizes:
        present = powers[0] > 0
        h2, h3, h4 = (
            np.where(present, powers[k - 1], 1) / np.where(present, powers[0], 1) ** k for k in (2, 3, 4)
        )
        return replace(
            self, units=units, effective_units=h2**2 / h4, leverage=2 * h3 / h2 - h2, n_clusters=n_clusters
        )

    @cached_property
    def has_variance(self) -> Array:
        """Whether each class has two or more units, in some fold, and so a variance of its own."""
        return self.leverage < 1 - 1e-9

    @property
    def df(self) -> Array:
        """The degrees of freedom of each class's variance. For n equal units in k folds, n - k."""
        return np.maximum(self.effective_units * (1 - self.leverage), 1)

    @property
    def inflation(self) -> Array:
        """What each class's variance must be multiplied by, beyond n / (n - 1), to be unbiased."""
        kept = np.where(self.has_variance, 1 - self.leverage, np.inf)
        return np.maximum((1 - 1 / np.maximum(self.units, 1)) / kept, 1)

    @property
    def weight_factor(self) -> Array:
        """How many equally weighted rows of the smaller class one unseen row counts as."""
        return (
            self.unseen_weight * smaller_class(self.rows) / np.maximum(smaller_class(self.effective_rows), 1)
        )

    @property
    def case_size(self) -> Array:
        """The mean number of rows in one case of the smaller class.

        A cluster with only that class is one case, as when the label is a patient's. Elsewhere a row is one.
        """
        if self.n_clusters is None:
            return np.ones(len(self.rows))
        is_positive = smaller_class(self.rows) != self.rows[:, 0]
        units, other_units = np.where(is_positive, self.units.T[::-1], self.units.T)
        units = np.maximum(units, 1)
        pure_fraction = np.clip((self.n_clusters - other_units) / units, 0, 1)
        return 1 + pure_fraction * np.maximum(smaller_class(self.rows) / units - 1, 0)

    def limit_design_effect(self, variance: Array) -> Array:
        """Return the largest design effect that multiplies the step of differences with this `variance`.

        A cluster's effect on every model cancels in a difference, so unseen rows come together only as the
        rows of one case. A difference with no variance does not show that, and has no limit.
        """
        return np.where(variance > 0, self.case_size, np.inf)

    @property
    def overlap(self) -> Array | float:
        return 1.0 if self.n_folds is None else nadeau_bengio_factor(self.n_folds)

    @property
    def shared_units(self) -> Array | float:
        """How far the classes lie in the same clusters: 0 if no cluster holds both, and 1 if all do."""
        if self.n_clusters is None:
            return 0.0
        both = np.maximum(self.units.sum(axis=-1) - self.n_clusters, 0)
        return both / np.sqrt(np.maximum(self.units.prod(axis=-1), 1))

    def grown(self, by_class: Array, clusters: Array) -> EffectiveSizes:
        """The sizes of a similar sample, with `by_class` times the rows and `clusters` times the clusters."""
        return replace(
            self,
            rows=self.rows * by_class,
            effective_rows=self.effective_rows * by_class,
            units=self.units * by_class,
            effective_units=self.effective_units * by_class,
            leverage=self.leverage / by_class,
            n_clusters=None if self.n_clusters is None else self.n_clusters * clusters,
        )


def nadeau_bengio_factor(n_folds: Array) -> Array:
    """Nadeau and Bengio's (2003) factor for the variance of a mean over k folds.

    The folds' training sets overlap, so their values are correlated. The correction replaces 1 / k
    by 1 / k + n_test / n_train, where n_test / n_train is 1 / (k - 1).
    """
    return np.where(n_folds > 1, 1 + n_folds / np.maximum(n_folds - 1, 1), 1)


def effective_sizes(sample: Sample) -> EffectiveSizes:
    sizes = _ignoring_folds(sample)
    if sample.fold is not None:
        sizes = _with_folds(sizes, sample)
    return replace(sizes, n_classes=n_classes) if (n_classes := sample.outcome.n_classes) else sizes


def _ignoring_folds(sample: Sample) -> EffectiveSizes:
    by_row, by_cluster = RowSums.of(sample), None if sample.cluster is None else ClusterSums.of(sample)
    model = by_row.fit_label_model()
    return EffectiveSizes.of(by_row, by_cluster, None if model is None else model.sum_weights(sample))


def _with_folds(sizes: EffectiveSizes, sample: Sample) -> EffectiveSizes:
    cell = sample.cell
    cells = int(cell.max()) + 1
    bare = replace(as_binary(sample, sample.positive, {}), fold=None, segments=Segments(np.zeros(cells)))
    bounds = bounds_of(cell, cells)
    within = _ignoring_folds(bare.take(stable_order(cell, cells), bounds))
    return sizes.with_folds(within, np.searchsorted(bounds, sample.bounds))
