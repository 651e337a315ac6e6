"""A model's probabilities grouped into points, and the loess curve from which the ICI is measured."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy from scipy import sparse

from compare_auc.arrays import Array
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.loess import Loess, loess
from compare_auc.metrics.scored import Scored

# Beyond this many distinct probabilities, neighbours are pooled at their mean. A neighbourhood of the
# smoother then still holds 1,500 points, and the ICI moves by far less than its standard error.
MOST_POINTS = 2000


@dataclass(frozen=True)
class ScorePoints:
    """A model's distinct probabilities, in increasing order, with the rows that have each."""

    sample: Sample
    point: Array  # for each row
    x: Array

    @classmethod
    def of(cls, scored: Scored) -> ScorePoints:
        ends = scored.ends
        if len(ends) > MOST_POINTS + 1:
            ends = ends[np.arange(MOST_POINTS + 1) * (len(ends) - 1) // MOST_POINTS]
        return cls.from_ends(scored, ends)

    @classmethod
    def from_ends(cls, scored: Scored, ends: Array) -> ScorePoints:
        """Pool the rows between consecutive `ends`, a subset of `scored.ends`, at their mean probability."""
        point = np.empty(len(scored.sample), np.intp)
        point[scored.rows] = np.repeat(np.arange(len(ends) - 1)[::-1], np.diff(ends))
        sample, values = scored.sample, scored.score.as_floats()
        lowest = values[scored.rows[ends[:0:-1] - 1]]  # measured from this, a lone value stays exact
        above = np.bincount(point, sample.weigh(values - lowest[point])) / np.bincount(point, sample.weights)
        return cls(sample, point, lowest + above)

    def resampled(self, drawn: Array) -> ScorePoints:
        """The same points, with each row counted as often as it was drawn."""
        sample = self.sample
        return replace(
            self, sample=replace(sample, weights=sample.weigh(1.0 * drawn), counts=sample.copies * drawn)
        )

    @cached_property
    def cell(self) -> Array:
        """Each row's point and label, as one number."""
        return 2 * self.point + self.sample.positive

    def by_class(self, values: Array | None) -> Array:
        """The sums of `values` over the negatives and the positives of each point, as points x 2."""
        return np.bincount(self.cell, values, 2 * len(self.x)).reshape(-1, 2)

    @cached_property
    def class_weights(self) -> Array:
        return self.by_class(self.sample.weights)

    @property
    def weights(self) -> Array:
        return self.class_weights.sum(axis=1)

    @property
    def class_rows(self) -> Array:
        return self.by_class(self.sample.counts) if self.sample.weighted else self.class_weights


@dataclass(frozen=True)
class SmoothCalibration:
    """The loess curve of the labels on the probabilities."""

    points: ScorePoints
    loess: Loess
    coefficients: Array  # of the curve's gap from the diagonal

    @classmethod
    def of(cls, points: ScorePoints) -> SmoothCalibration:
        used = points.weights > 0
        fitted = loess(points.x[used], points.weights[used], points.class_rows.sum(axis=1)[used])
        loadings = np.zeros((len(fitted.loadings), len(used)))
        loadings[:, used] = fitted.loadings
        residuals = points.class_weights[:, 1] - points.weights * points.x
        return cls(points, Loess(fitted.vertices, loadings), loadings @ residuals)

    @cached_property
    def basis(self) -> Array:
        return self.loess.basis(self.points.x)

    @cached_property
    def gaps(self) -> Array:
        """The curve minus the probability, at each point."""
        return self.basis @ self.coefficients

    @property
    def mean_gap(self) -> float:
        return float(np.average(np.abs(self.gaps), weights=self.points.weights))

    def variance(self) -> Array:
        """The sandwich variance of the curve at each point, with rows or clusters as the units."""
        points, loadings, sample = self.points, self.loess.loadings, self.points.sample
        residuals = np.array([0, 1]) - (points.x + self.gaps)[:, None]
        if sample.cluster is None:
            squares = (
                points.by_class(sample.weigh(sample.copy_weights)) if sample.weighted else points.class_rows
            )
            covariance = (loadings * (squares * residuals**2).sum(axis=1)) @ loadings.T
        else:
            own = sample.weigh(residuals.ravel()[points.cell])
            by_cluster = sparse.csr_array((own, (sample.clusters[0], points.point))) @ loadings.T
            covariance = by_cluster.T @ by_cluster
        return np.maximum(((self.basis @ covariance) * self.basis).sum(axis=1), 0)
