"""Intervals from the quantiles of resampled values, and the p-values that agree with them exactly."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inference.evidence import Estimates
from compare_auc.inference.intervals import (
    SIDES,
    Interval,
    ScoreInterval,
    Test,
    UnseenRows,
    quantile,
    upper_tail,
)
from compare_auc.metrics.base import Metric


@dataclass(frozen=True)
class QuantileInterval:
    """The percentile, basic and BCa (Efron 1987) intervals, and that of a permutation test.

    A design with few units widens the bootstrap's as Student's t widens the normal: this is the expanded
    percentile interval of Hesterberg (2015). As a default, it allows for unseen rows too. When asked for by
    name, it does so only where half the resamples or more are equal, and it might have no width.
    """

    estimates: Estimates
    replicates: Array  # rows x resamples; NaN where the metric was not defined
    kind: str
    unseen: UnseenRows
    is_default: bool

    @cached_property
    def df(self) -> Array:
        return (
            np.full(len(self.replicates), np.inf) if self.kind == "permutation" else self.estimates.design_df
        )

    @cached_property
    def _stretch(self) -> Array:
        return (
            np.ones(len(self.replicates)) if self.kind == "permutation" else np.sqrt(self.estimates.inflation)
        )

    @cached_property
    def _count(self) -> Array:
        return np.isfinite(self.replicates).sum(axis=1)

    @cached_property
    def _sides(self) -> Array:
        """The sorted values for the lower limit and, negated, for the upper, so that one rule serves both."""
        center = self.estimates.value[:, None]
        values = 2 * center - self.replicates if self.kind == "basic" else self.replicates
        values = np.where(np.abs(values) < 1e-14 * np.sqrt(self.estimates.variance)[:, None], 0, values)
        return np.sort([values, -values], axis=2)

    def _ordered(self, place: Array) -> Array:
        place = np.clip(place, 0, np.maximum(self._count - 1, 0)) + np.zeros((2, 1), np.int64)
        return np.take_along_axis(self._sides, place[:, :, None], axis=2)[:, :, 0]

    @cached_property
    def _unseen(self) -> UnseenRows:
        lumped = (self._ordered(self._count // 4) == self._ordered(3 * self._count // 4))[0]
        return self.unseen.only(lumped | (self.estimates.variance == 0) | self.is_default)

    @cached_property
    def _shares(self) -> Array:
        """The p-value of a value that k of the B resamples reach, such as (k + 1) / (B + 1).

        The result is indexed by side, result row and k.
        """
        count = self._count[:, None]
        least = 1 / (count + 1)
        p = np.minimum(np.arange(1, self.replicates.shape[1] + 2) / (count + 1), 1) + np.zeros((2, 1, 1))
        if self.kind != "bca":
            return p
        gap = self.replicates - self.estimates.value[:, None]
        slack = 1e-9 * np.sqrt(self.estimates.variance)[:, None]
        below = ((gap < -slack).sum(axis=1) + (gap <= slack).sum(axis=1))[:, None] / 2
        signs, acceleration = -SIDES[:, :, None], self.estimates.skewness[:, None] / 6
        bias = signs * special.ndtri(np.clip(below / count, least, 1 - least))
        z = special.ndtri(np.minimum(p, 1 - 1e-16)) - bias
        p = np.maximum(special.ndtr(z / np.maximum(1 + signs * acceleration * z, 1e-9) - bias), least)
        p[:, :, :1] = least  # no limit lies beyond all the resamples
        return p

    def _widened(self, z: Array, per_row: Any = ...) -> Array:
        """The p-value of a normal deviate, once the design is allowed for."""
        least = 1 / (self._count + 1)
        return np.maximum(upper_tail(z / self._stretch[per_row], self.df[per_row]), least[per_row])

    @cached_property
    def _is_widened(self) -> Array:
        return np.isfinite(self.df) | (self._stretch > 1)

    @cached_property
    def _ladder(self) -> Array:
        if not self._is_widened.any():
            return self._shares
        widened = self._widened(-special.ndtri(self._shares), np.s_[:, None])
        return np.where(self._is_widened[:, None], widened, self._shares)

    @cached_property
    def _deviates_per_unit(self) -> Array:
        """The slope with which the normal deviate is extended beyond the most extreme resample.

        A widened interval can reach that far.
        """
        farthest = -SIDES * self.estimates.value - self._ordered(np.array(0))
        return -special.ndtri(1 / (self._count + 1)) / np.maximum(farthest, 0)

    def limits(self, tail: Any) -> Array:
        center, rejected = self.estimates.value, (self._ladder < tail).sum(axis=2)
        beyond = -SIDES * center - quantile(tail, self.df) * self._stretch / self._deviates_per_unit
        beyond = np.where(
            tail > 1 / (self._count + 1), np.minimum(beyond, self._ordered(np.array(0))), -np.inf
        )
        limits = np.where(rejected > 0, self._ordered(rejected - 1), beyond)
        floor = np.where(self._unseen.pull > 0, -SIDES * center - self._unseen.arms(tail), np.inf)
        return np.where(np.isnan(self.estimates.variance), np.nan, -SIDES * np.minimum(limits, floor) + 0.0)

    def test(self, null: Any) -> Test:
        gaps = SIDES * (null - self.estimates.value)
        reached = (self._sides <= (-SIDES * null + np.zeros(gaps.shape))[:, :, None]).sum(axis=2)
        p = np.take_along_axis(self._ladder, reached[:, :, None], axis=2)[:, :, 0]
        p = np.where(
            (reached == 0) & self._is_widened, np.fmin(p, self._widened(gaps * self._deviates_per_unit)), p
        )
        p = np.where(self._unseen.pull > 0, np.maximum(p, special.ndtr(-self._unseen.deviates(gaps))), p)
        return Test(*np.where(np.isnan(self.estimates.variance + gaps), np.nan, p))


@dataclass(frozen=True)
class ReachedByResamples:
    """The score interval of a resampled metric, stretched to hold the central share of its resamples.

    On tied scores, a rate at another rate's level jumps from one step of the curve to the next. A
    standard error says little about such jumps, and the resamples show them.
    """

    score: ScoreInterval
    replicates: Array

    def limits(self, tail: Any) -> Array:
        count = np.isfinite(self.replicates).sum(axis=1)
        place = np.maximum(np.ceil(tail * count).astype(np.int64) - 1, 0)[None, :, None]
        reached = np.take_along_axis(np.sort([self.replicates, -self.replicates], axis=2), place, axis=2)[
            :, :, 0
        ]
        return -SIDES * np.minimum(-SIDES * self.score.limits(tail), reached)

    def test(self, null: Any) -> Test:
        null, count = np.reshape(null, (-1, 1)), np.maximum(np.isfinite(self.replicates).sum(axis=1), 1)
        shares = np.array([self.replicates <= null, self.replicates >= null]).sum(axis=2) / count
        return Test(*np.maximum(self.score.test(null[:, 0]), shares))


def with_jumps(score: ScoreInterval, metric: Metric, replicates: Array | None) -> Interval:
    """Stretch a score interval to hold the central share of the resamples, where that applies.

    It does not apply to a metric that is a maximum, whose resamples lie too high to serve as limits. Such
    a metric has an allowance for bias instead.
    """
    if replicates is None or "influence" in metric.methods or metric.is_maximum:
        return score
    is_rounding_error = np.abs(replicates) < 1e-9 * score.error[:, None]  # tied models differ by exactly 0
    return ReachedByResamples(score, np.where(is_rounding_error, 0, replicates))
