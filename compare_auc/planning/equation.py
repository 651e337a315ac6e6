"""The power equation of the default test. docs/planning.md derives it."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inference.evidence import Estimates
from compare_auc.inference.intervals import (
    ScoreInterval,
    difference_interval,
    estimate_interval,
    quantile,
    score_root,
    skewed_growth,
    upper_tail,
)
from compare_auc.inference.looks import power_at_any_look
from compare_auc.metrics.base import Metric
from compare_auc.planning.plans import Aim, Plans, tail_of


class Forecast(Protocol):
    """How each planned study will turn out."""

    def power(self, null: Array, side: Any, tail: Array) -> Array:
        """The chance of showing that `delta` lies above (`side` 1) or below (-1) this null value."""

    def width(self, tail: Array) -> Array:
        """The expected full width of the interval."""


@dataclass(frozen=True)
class ScoreForecast:
    """The forecast for the default test. `expected` is a study's mean result at the true `delta`."""

    expected: Estimates
    metric: Metric
    delta: Array
    single: bool  # one estimate, and not a difference
    overlap: Array | float = 1.0  # the part of the test's variance that is only an allowance for refitting

    @property
    def interval(self) -> ScoreInterval:
        return (estimate_interval if self.single else difference_interval)(self.expected, self.metric)

    def width(self, tail: Array) -> Array:
        return np.ptp(self.interval.limits(tail), axis=0)

    def power(self, null: Array, side: Any, tail: Array) -> Array:
        """The chance that the estimate lies far enough from the null value to reject it.

        It must pass two distances: the score test's, and the `floor` that the test for unseen rows sets.

        Both are in standard errors. A study's variance moves with its estimate, by the skewness for each
        standard error, so the score test's distance y solves y^2 = q^2 (1 + skewness (y - gap) + growth y).
        """
        interval = self.interval
        gap, drift = side * (self.delta - null) / interval.error, side * self.expected.skewness
        sided = interval.growth, interval.curvature, interval.unseen.room, interval.unseen.least_gap(tail)
        growth, curvature, room, least_gap = (_on_null_side(x, side) for x in sided)
        at_null = 1.0
        if self.single:  # Wilson's variance is taken at the null, so only the effective size drifts
            at_null, drift, growth = 1 + growth * gap - curvature * gap**2, drift + growth, 0
        q = quantile(tail, interval.df)
        needed = score_root(q, at_null * drift + growth, 0, at_null * (1 - drift * gap))
        floor = least_gap * (room / interval.error - gap / self.metric.span)
        shortfall = (np.maximum(needed, floor) - gap) * np.sqrt(self.overlap)
        return upper_tail(_to_normal(shortfall, side * self.expected.skewness), interval.df)


@dataclass(frozen=True)
class WaldForecast(ScoreForecast):
    """The forecast for the textbook test, whose statistic is normal or, with copies, a noncentral t."""

    def width(self, tail: Array) -> Array:
        return 2 * quantile(tail, self.expected.wald_df + 0 * tail) * np.sqrt(self.expected.variance)

    def power(self, null: Array, side: Any, tail: Array) -> Array:
        df, gap = (
            self.expected.wald_df + 0 * tail,
            side * (self.delta - null) / np.sqrt(self.expected.variance),
        )
        normal = special.ndtr(gap - quantile(tail, df))
        student = 1 - special.nctdtr(np.minimum(df, 1e6), np.clip(gap, -30, 30), quantile(tail, df))
        return np.where((df < 1e6) & ~np.isnan(student), student, normal)


@dataclass(frozen=True)
class DistanceForecast:
    """The forecast for `inference.distance`, from those for the difference and the sum of two deviations.

    The two are taken as independent, which they are if the two models' estimates vary equally.
    """

    difference: ScoreForecast
    total: ScoreForecast

    def width(self, tail: Array) -> Array:
        return self.difference.width(tail)

    def power(self, null: Array, side: Any, tail: Array) -> Array:
        """The chance that either pair of tests succeeds, less the chance that both pairs do."""
        difference, total = self.difference, self.total
        first = difference.power(null, side, tail), total.power(side * null, 1, tail)
        second = difference.power(-null, -side, tail), total.power(-side * null, -1, tail)
        both = np.maximum(np.add(first, second) - 1, 0)
        return np.prod(first, axis=0) + np.prod(second, axis=0) - both.prod(axis=0)


def _to_normal(deviate: Array, skewness: Array) -> Array:
    """Wilson and Hilferty's (1931) cube root, which takes a skewed deviate to a normal one."""
    root = np.cbrt(1 + skewness * deviate / 2)
    return 3 * deviate / (root * root + root + 1) + skewness / 6


def _from_normal(z: Array, skewness: Array) -> Array:
    root = 1 + skewness * (z - skewness / 6) / 6
    return (z - skewness / 6) * (root * root + root + 1) / 3


def _on_null_side(values: Any, side: Any) -> Any:
    return np.where(side > 0, *values) if np.ndim(values) == 2 else values


def orientation(difference: Array, variance: Array) -> Array:
    """How clearly a pilot's model is ahead of its reference, from 1 (ahead) to -1 (behind).

    A pilot's skewness belongs to the way its two models differ, so it carries over to a planned difference
    only as far as that one is real. The positive-part James-Stein factor, 1 - 1 / z^2, measures this.
    """
    return difference * np.maximum(difference**2 - variance, 0) / np.maximum(np.abs(difference) ** 3, 1e-300)


def detectable(
    error: Array, df: Array, skewness: Array, floor: Array, overlap: Array, tail: Array, power: float
) -> Array:
    """`ScoreForecast.power` solved for a gain over 0, where the variance does not depend on the gain."""
    clearance = -_from_normal(-quantile(1 - power, df), skewness) / np.sqrt(overlap)
    needed = score_root(quantile(tail, df), skewed_growth(skewness)[0], 0, 1 - skewness * clearance)
    return np.maximum(needed * error, floor) + clearance * error


def power_of(forecast: Forecast, plans: Plans, aim: Aim) -> Array:
    """The chance of reaching the goal. A significant difference of the wrong sign does not count."""
    chances = [forecast.power(null, side, plans.tail(aim)) for null, side in hypotheses(plans, aim)]
    power = np.maximum(sum(chances) - (len(chances) - 1), 0)
    if (
        aim.n_looks == 1 or aim.goal == "equivalence"
    ):  # which is seldom shown early, with both margins to clear
        return power
    return power_at_any_look(power, tail_of(plans.alpha, aim.alternative, plans.n_comparisons), aim.n_looks)


def hypotheses(plans: Plans, aim: Aim) -> list[tuple[Array, Any]]:
    """Each null value that must be rejected, and the side of it on which the estimate must fall."""
    if aim.goal == "equivalence":
        return [(-plans.margin, 1), (plans.margin, -1)]
    if aim.goal == "non-inferiority":
        return [(-aim.gain * plans.margin, aim.gain)]
    return [(np.zeros(len(plans.n)), np.sign(plans.delta))]
