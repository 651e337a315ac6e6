"""Published methods for one estimate: the logit interval, Newcombe's, and the Kolmogorov-Smirnov test."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special
lazy from scipy.optimize.elementwise import find_root

from compare_auc.arrays import Array
from compare_auc.inference.intervals import SIDES, SMALLEST_P, Interval, ScoreInterval, Test


def _normal_test(z: Array) -> Test:
    return Test(*np.maximum(special.ndtr(SIDES * z), SMALLEST_P))


@dataclass(frozen=True)
class LogitInterval:
    """Wald's interval for the logit of the AUC. Where there is no variance, `wald` stands in."""

    wald: ScoreInterval
    low: float  # the metric is low + span x AUC
    span: float

    def _logit(self) -> tuple[Array, Array]:
        auc = (self.wald.center - self.low) / self.span
        return special.logit(auc), self.wald.error / self.span / (auc * (1 - auc))

    def limits(self, tail: Any) -> Array:
        logit, error = self._logit()
        limits = self.low + self.span * special.expit(logit - SIDES * special.ndtri(tail) * error)
        return np.where(self.wald.error > 0, limits, self.wald.limits(tail))

    def test(self, null: Any) -> Test:
        logit, error = self._logit()
        test = _normal_test((logit - special.logit((null - self.low) / self.span)) / error)
        return Test(*np.where(self.wald.error > 0, test, self.wald.test(null)))


def _newcombe_variance(auc: Array, n_neg: Array, n_pos: Array) -> Array:
    """Hanley and McNeil's variance, with each class size replaced by their mean where it weighs Q1 and Q2."""
    others = (n_neg + n_pos) / 2 - 1
    return auc * (1 - auc) * (1 + others * ((1 - auc) / (2 - auc) + auc / (1 + auc))) / (n_neg * n_pos)


@dataclass(frozen=True)
class NewcombeInterval:
    """Newcombe's (2006) method 5: every AUC that lies within z of its own standard errors of the estimate."""

    center: Array
    sizes: Array  # the effective numbers of negatives and of positives, as 2 x rows
    low: float
    span: float

    def limits(self, tail: Any) -> Array:
        def excess(limit: Array, auc: Array, n_neg: Array, n_pos: Array) -> Array:
            error = np.sqrt(_newcombe_variance(limit, n_neg, n_pos))
            return np.abs(auc - limit) + special.ndtri(tail) * error

        auc = (self.center - self.low) / self.span
        inside = np.clip(auc, 1e-15, 1 - 1e-15)  # an estimate of 0 or 1 is itself a root
        brackets = np.array([np.zeros(len(auc)), inside]), np.array([inside, np.ones(len(auc))])
        roots = find_root(excess, brackets, args=(inside, *self.sizes)).x
        return self.low + self.span * np.where(auc == (SIDES > 0), auc, roots)

    def test(self, null: Any) -> Test:
        error = self.span * np.sqrt(_newcombe_variance((null - self.low) / self.span, *self.sizes))
        return _normal_test(np.where(self.center == null, 0, (self.center - null) / error))


@dataclass(frozen=True)
class KolmogorovInterval:
    """An interval for KS whose test against 0 is the two-sample Kolmogorov-Smirnov test.

    A sample's KS is above 0 even when the scores are noise, so its own distribution must decide whether
    the interval reaches 0. The same distribution bounds the sample's error at any true value, which keeps
    the lower limit above 0 once that test rejects.
    """

    interval: Interval
    center: Array
    rows: Array  # m n / (m + n)
    sides: int

    def _bound(self, null: Any) -> Array:
        return np.maximum(
            special.kolmogorov(np.sqrt(self.rows) * (self.center - null)) / self.sides, SMALLEST_P
        )

    def limits(self, tail: Any) -> Array:
        low, high = self.interval.limits(tail)
        bound = self.center - special.kolmogi(tail * self.sides) / np.sqrt(self.rows)
        return np.array([np.where(bound <= 0, 0, np.maximum(low, bound)), high])

    def test(self, null: Any) -> Test:
        test = self.interval.test(null)
        p = np.maximum(self._bound(0), np.minimum(test.p_greater, self._bound(null)))
        return Test(p, np.where(null == 0, np.maximum(p, 1 - p), test.p_less))
