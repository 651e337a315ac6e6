"""Anticipate the heavy rows that a weighted sample lacks.

The rows least likely to be drawn are heavy ones of the rare class, but the heavy rows of the other class show
where they would lie. So each row is counted under both labels, by the probability of each given its weight.
The variance that follows is the anticipated variance of Isaki and Fuller (1982).
"""

from dataclasses import dataclass

import numpy as np

from compare_auc.arrays import Array, Parallel
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.weight_sums import sum_anticipated_powers, sum_powers_by_class

_MIN_LOG_VARIANCE = 1e-6  # keeps the slope finite when each class has one weight


@dataclass(frozen=True)
class LabelModel(Parallel):
    """Each segment's linear discriminant of the label on the log weight."""

    intercept: Array
    slope: Array
    mean_weights: Array  # segments x 2

    @classmethod
    @np.errstate(divide="ignore", invalid="ignore")
    def fit(cls, rows: Array, totals: Array, logs: Array) -> LabelModel:
        """`logs` holds the sums of the log weights and of their squares, as 2 x segments x 2."""
        means = logs[0] / np.maximum(rows, 1)
        variance = (logs[1] - logs[0] * means).sum(axis=1) / np.maximum(rows.sum(axis=1), 1)
        slope = (means[:, 1] - means[:, 0]) / np.maximum(variance, _MIN_LOG_VARIANCE)
        intercept = np.log(rows[:, 1] / rows[:, 0]) - slope * means.mean(axis=1)
        return cls(intercept, slope, totals / np.maximum(rows, 1))

    @np.errstate(over="ignore")
    def predict(self, sample: Sample) -> Array:
        """Return each row's probability of being a positive, given only its weight."""
        segment = sample.segment if len(self.slope) > 1 else 0
        out = sample.log_weights * -self.slope[segment]  # in place from here
        out -= self.intercept[segment]
        np.exp(out, out=out)
        out += 1
        return np.reciprocal(out, out=out)

    def sum_weights(self, sample: Sample) -> Array:
        """Return each class's expected sums of the weights and of their squares, as 2 x segments x 2."""
        return sum_powers_by_class(sample.copy_weights, sample.counts, self.predict(sample), sample.bounds, 2)

    def sum_influence(self, sample: Sample, observed: Array, flipped: Array) -> Array:
        """Return the sums for `compute_heavy_influence`. Those of separate rows add up."""
        return sum_anticipated_powers(
            observed,
            flipped,
            sample.positive,
            self.predict(sample),
            sample.copy_weights,
            sample.counts,
            sample.bounds,
            self.mean_weights,
        )


@np.errstate(divide="ignore", invalid="ignore")
def compute_weight_ratio(observed: Array, anticipated: Array) -> Array:
    """Return how much heavier than the rows seen an unseen row may be, in each segment. It is at least 1.

    Both arguments start with the sums of the weights and of their squares, as 2 x segments x 2. A class's
    typical weight is the second over the first, and counts as a proportion of the class's observed total.
    """
    seen, expected = (
        np.fmax.reduce(sums[1] / sums[0] / observed[0], axis=1) for sums in (observed, anticipated)
    )
    return np.fmax(expected / seen, 1)


def compute_heavy_influence(sums: Array) -> Array:
    """Return how far one heavy row is expected to raise each difference r - s, as [segment, r, s].

    It is the anticipated third moment on that side over the anticipated variance: the mean influence value,
    when rows are picked by their part in the variance. Only the weight above the class's mean counts, so
    it is 0 for equal weights.
    """
    return sums[1] / np.where(sums[0] > 0, sums[0], np.inf)
