"""The variances of all the estimates and of all their differences, whichever method found them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from compare_auc.arrays import Array, Parallel
from compare_auc.errors import InputError
from compare_auc.limits import MAX_COVARIANCES
from compare_auc.variance.effective_size import EffectiveSizes


@dataclass(frozen=True)
class Moments(Parallel):
    """The moments of some estimates, or of some differences."""

    variance: Array
    negatives: Array  # the part of the variance that is due to the negatives
    positives: Array  # the positives' part; the rest is the classes' covariance within clusters
    third: Array  # the sum of the cubes of the units' influence values
    fourth: Array  # the sum of their fourth powers, which tells how noisy the variance is

    @property
    def skewness(self) -> Array:
        return self.third / np.where(self.variance > 0, self.variance**1.5, np.inf)

    def scaled(self, factor: Any) -> Moments:
        """The moments of the same quantities, multiplied by `factor`."""
        if np.isscalar(factor) and factor == 1:
            return self
        square = factor * factor
        variance, negatives, positives = (square * x for x in (self.variance, self.negatives, self.positives))
        return Moments(
            variance, negatives, positives, self.third * square * factor, self.fourth * square * square
        )


class Covariance(NamedTuple):
    """The joint variation of the models' estimates within each segment."""

    own: Moments  # [segment, model]
    pairs: Moments  # [segment, r, s], of estimate r minus estimate s

    @classmethod
    def zeros(cls, segments: int, models: int) -> Covariance:
        return cls(
            Moments(*np.zeros((5, segments, models))), Moments(*np.zeros((5, segments, models, models)))
        )

    def of_contrast(self, segment: Array, models: Sequence[Array], weights: Sequence[float]) -> Moments:
        """The moments of sum(weights[i] x the estimate of models[i]), for each result row.

        With V_r an estimate's variance, V_rs that of a difference and c the weights, the variance is
        sum(c) sum_r c_r V_r - sum_(r < s) c_r c_s V_rs. The higher moments do not combine like this, so the
        skewness and kurtosis are the means of those of the estimates and differences that add variance.
        They are exact for one estimate and for one difference.
        """
        if list(weights) in ([1], [1, -1]):  # the usual cases are stored as they are
            return self.own[segment, models[0]] if len(models) == 1 else self.pairs[segment, *models]
        terms = [
            (sum(weights) * weight, self.own[segment, model])
            for model, weight in zip(models, weights, strict=True)
            if sum(weights)
        ]
        for r, s in itertools.combinations(np.argsort(weights)[::-1], 2):
            terms.append((-weights[r] * weights[s], self.pairs[segment, models[r], models[s]]))
        if len(terms) == 1:
            return terms[0][1].scaled(np.sqrt(terms[0][0]) * np.sign(sum(weights) or 1))
        variance, negatives, positives = sum(
            c * np.array([x.variance, x.negatives, x.positives]) for c, x in terms
        )  # type: ignore[misc]
        variance, shares = np.maximum(variance, 0), np.maximum([c for c, _ in terms], 0)
        skewness = np.average([x.skewness for _, x in terms], axis=0, weights=shares)
        kurtosis = np.average(
            [x.fourth / np.where(x.variance > 0, x.variance**2, np.inf) for _, x in terms],
            axis=0,
            weights=shares,
        )
        return Moments(variance, negatives, positives, skewness * variance**1.5, kurtosis * variance**2)

    def matrix(self, segment: int) -> Array:
        """The usual models x models covariance matrix."""
        own = self.own.variance[segment]
        return (np.add.outer(own, own) - self.pairs.variance[segment]) / 2


def check_covariance_size(segments: int, models: int) -> None:
    if segments * models**2 > MAX_COVARIANCES:
        raise InputError(
            f"Segments x models x models is over the limit of {MAX_COVARIANCES:,}. Analyse fewer at a time."
        )


def settle(covariance: Covariance, estimate: Array, sizes: EffectiveSizes, measurable: Any) -> Covariance:
    """Set each variance to 0 where it is only rounding error, and to NaN where there can be none.

    `measurable` marks the segments that have enough units for a variance. The arrays are changed in place.
    """
    undefined = np.isnan(estimate) | ~measurable[:, None]
    size = np.fmax.reduce(np.abs(estimate), axis=1)
    noise = ((1e-13 * size) ** 2 / np.maximum(sizes.rows.min(axis=1), 1))[:, None]
    own, pairs = covariance.own.variance, covariance.pairs.variance
    own[own < noise], pairs[pairs < noise[:, None]] = 0, 0
    if undefined.any():
        own[undefined] = pairs[undefined] = pairs.swapaxes(1, 2)[undefined] = np.nan
    return covariance


def contrast_covariance(variance: Array, first: Array, second: Array) -> Array:
    """The covariance of the differences `second - first`, from the variances of all differences."""
    crossed = variance[np.ix_(second, first)]
    return (crossed + crossed.T - variance[np.ix_(first, first)] - variance[np.ix_(second, second)]) / 2
