"""The default interval, which is also the test, and Wald's. docs/methods.md explains both.

A value at a distance `gap` from the estimate is rejected only if it fails two tests.

1. The score test, whose variance is the one that would hold at that value. With x = gap / SE, the statistic
   is x / sqrt(1 + growth x - curvature x^2). For one estimate this gives Wilson's (1927) interval. For a
   difference, the variance grows towards the long tail of the influence values.
2. The test for unseen rows. A sample may hold none of the rare rows on which a model fails, and then looks
   more certain than it is. A value is kept if a few such rows, added to the sample, would reach it.

Each limit is the farther of the two tests' limits, and each p-value is the larger of their p-values.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inference.evidence import Estimates
from compare_auc.metrics.base import Metric

SIDES = np.array([[-1.0], [1.0]])  # arrays of 2 x rows hold the lower side, then the upper
SMALLEST_P = 1e-308

# Cochran's (1977, section 2.15) rule for the normal approximation is n > 25 G^2, where G is the skewness of
# one row. So it holds until the skewness of the estimate, G / sqrt(n), passes 1 / 5.
HARMLESS_SKEWNESS = 0.2

# How many unseen rows are allowed for, in units of z^2.
_UNSEEN_IN_A_COUNT = 1  # Wilson's and Tango's (1998) limit after no events
_UNSEEN_IN_A_DIFFERENCE = 1 / 2  # the limit of empirical likelihood on a bounded range, to first order
_UNSEEN_IN_AN_ESTIMATE = 2 / 3  # at 95%, Jeffreys' limit after no events: 2.51 rows, against 2.56


class Test(NamedTuple):
    """A test against one value, with a p-value for each direction."""

    p_greater: Array
    p_less: Array

    def p_value(self, alternative: str) -> Array:
        if alternative == "two-sided":
            return np.minimum(2 * np.minimum(self.p_greater, self.p_less), 1)
        return self.p_greater if alternative == "greater" else self.p_less


class Interval(Protocol):
    """A family of confidence limits, and the test that rejects exactly the values outside them."""

    def limits(self, tail: Any) -> Array:
        """The lower and upper limits, as 2 x rows, each with this error rate."""

    def test(self, null: Any) -> Test: ...


def quantile(tail: Any, df: Array) -> Array:
    """Student's upper quantile; the normal one where `df` is infinite."""
    normal = np.isinf(df)
    z = np.zeros(df.shape) - special.ndtri(tail)
    return z if normal.all() else np.where(normal, z, -special.stdtrit(np.minimum(df, 1e12), tail))


def upper_tail(statistic: Array, df: Array) -> Array:
    """Student's survival function; the normal one where `df` is infinite."""
    normal, p = np.isinf(df), special.ndtr(-statistic)
    return p if normal.all() else np.where(normal, p, special.stdtr(np.minimum(df, 1e12), -statistic))


def score_root(q: Array, growth: Any, curvature: Any = 0, base: Any = 1) -> Array:
    """The larger x that solves x^2 = q^2 (base + growth x - curvature x^2)."""
    leading, half = 1 + q * q * curvature, q * q * growth / 2
    return (half + np.sqrt(np.maximum(half * half + q * q * base * leading, 0))) / leading


def skewed_growth(skewness: Array) -> Array:
    """How fast the variance grows on each side: the skewness towards it, less `HARMLESS_SKEWNESS`."""
    return np.maximum(SIDES * skewness - HARMLESS_SKEWNESS, 0)


@dataclass(frozen=True)
class UnseenRows:
    """The limits that would follow from adding z^2 `weight` rows that all pull one way.

    For a metric with a range, each limit is a weighted mean of the estimate and of that end of the range:
    it lies a share k / (1 + k) of the `room` away, where k = z^2 `weight` step / span.
    """

    center: Array
    pull: Array  # how far the unseen rows first move the value for each unit of z^2; it may differ by side
    room: Array  # on each side, as a share of the span
    span: float

    @classmethod
    def of(cls, estimates: Estimates, metric: Metric, *, difference: bool) -> UnseenRows:
        weight = _UNSEEN_IN_A_DIFFERENCE if difference else _UNSEEN_IN_AN_ESTIMATE
        pull = estimates.step * (_UNSEEN_IN_A_COUNT if metric.counted else weight)
        if estimates.heavy_influence is not None:  # this replaces the bound on a heavy row's influence
            pull = np.maximum(pull / estimates.weight_factor, estimates.heavy_influence.T)
        if metric.span == np.inf:
            room = np.nan_to_num((SIDES > 0) - SIDES * estimates.position, nan=1)
            return cls(estimates.value, pull, room, np.inf)
        ends = SIDES * metric.span if difference else np.array(metric.bounds)[:, None]
        return cls(estimates.value, pull, SIDES * (ends - estimates.value) / metric.span, metric.span)

    def only(self, rows: Array) -> UnseenRows:
        """Keep the allowance for unseen rows in these result rows, and remove it from the others."""
        return replace(self, pull=self.pull * rows)

    def least_gap(self, tail: Any) -> Array:
        """The smallest difference that can be told from 0. Like `pull`, it may have a row for each side."""
        return special.ndtri(tail) ** 2 * self.pull

    def compute_resolution(self, tail: Any) -> Array:
        """Return `least_gap` on the side that faces 0."""
        gaps = self.least_gap(tail)
        return gaps if gaps.ndim == 1 else np.where(self.center < 0, gaps[1], gaps[0])

    def arms(self, tail: Any) -> Array:
        moved = self.least_gap(tail)
        return self.room * moved / (1 + moved / self.span)

    def deviates(self, gap: Array) -> Array:
        """The z at which the limits reach the values that lie `gap` below and `gap` above the estimate."""
        left = np.maximum(self.pull * (self.room - gap / self.span), 0)
        return np.sqrt(np.where(gap > 0, gap / left, 0))


@dataclass(frozen=True)
class ScoreInterval:
    center: Array
    error: Array  # the standard error, with any allowance for the design
    df: Array
    growth: Array | float
    curvature: Array | float
    bias: Array | float  # how much farther each side reaches, because the estimate is biased away from it
    unseen: UnseenRows

    def score_arms(self, tail: Any) -> Array:
        return self.bias + self.error * score_root(quantile(tail, self.df), self.growth, self.curvature)

    def limits(self, tail: Any) -> Array:
        return self.center + SIDES * np.maximum(self.score_arms(tail), self.unseen.arms(tail))

    def _statistics(self, null: Any) -> tuple[Array, Array]:
        """The score test's statistic, and that of the test for unseen rows. Neither is negative."""
        gap, below = np.abs(self.center - null), null < self.center
        x = np.maximum(gap - self.bias, 0) / self.error
        ratio = np.where(self.error > 0, np.maximum(1 + self.growth * x - self.curvature * x * x, 0), 1)
        score = np.where((self.error == 0) & (gap <= self.bias), 0, x / np.sqrt(ratio))
        unseen = self.unseen.deviates(gap)
        score = score if score.ndim == 1 else np.where(below, score[0], score[1])
        return score, np.where(below, unseen[0], unseen[1])

    def statistic(self, null: Any) -> Array:
        """The smaller of the two statistics. Where neither allowance acts, it is Wald's |z|."""
        return np.minimum(*self._statistics(null))

    def test(self, null: Any) -> Test:
        (score, unseen), below = self._statistics(null), null < self.center
        p = np.maximum(np.maximum(upper_tail(score, self.df), special.ndtr(-unseen)), SMALLEST_P)
        return Test(np.where(below, p, 1 - p), np.where(below, 1 - p, p))


def _biases(estimates: Estimates) -> Array:
    return np.maximum(-SIDES * estimates.bias, 0)


def estimate_interval(estimates: Estimates, metric: Metric) -> ScoreInterval:
    """Wilson's (1927) interval on Kish's (1965) effective sample size, with Student's quantile.

    The variance is taken to be proportional to (value - low) (high - value), over the metric's range. It
    grows faster than that towards a side on which the influence values have a longer tail.
    """
    error, (low, high) = np.sqrt(estimates.variance * estimates.inflation), metric.natural_range
    room = np.array([estimates.value - low, high - estimates.value])
    ahead = np.where(room > 0, error / room, 0)  # x standard errors on, the variance has a factor 1 - ahead x
    behind = np.maximum(
        ahead[::-1], ahead + SIDES * estimates.skewness - HARMLESS_SKEWNESS
    )  # and 1 + behind x
    unseen = UnseenRows.of(estimates, metric, difference=False)
    return ScoreInterval(
        estimates.value, error, estimates.df, behind - ahead, behind * ahead, _biases(estimates), unseen
    )


def difference_interval(estimates: Estimates, metric: Metric) -> ScoreInterval:
    """Wald's interval, unless the influence values are skewed, the sample is thin, or there is a design."""
    error, df = np.sqrt(estimates.variance * estimates.inflation), estimates.difference_df
    unseen = UnseenRows.of(estimates, metric, difference=True)
    bias = _biases(estimates) if metric.is_maximum else 0  # smooth metrics' biases nearly cancel
    if metric.bias_is_uncertain:  # either estimate may have all of its bias while the other has none
        bias = (estimates.gross_bias - SIDES * estimates.bias) / 2
    return ScoreInterval(estimates.value, error, df, skewed_growth(estimates.skewness), 0, bias, unseen)


def wald_interval(estimates: Estimates, unseen: UnseenRows) -> ScoreInterval:
    """The estimate plus or minus z standard errors. With no variance, the unseen rows give it a width."""
    error = np.sqrt(estimates.variance)
    return ScoreInterval(
        estimates.value, error, estimates.wald_df + np.zeros(len(error)), 0, 0, 0, unseen.only(error == 0)
    )
