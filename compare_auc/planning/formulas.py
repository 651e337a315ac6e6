"""Forecasts from an assumed AUC, when there is no pilot."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from compare_auc.arrays import Array
from compare_auc.inference.evidence import Estimates
from compare_auc.metrics.areas import Auc
from compare_auc.planning.equation import Forecast, ScoreForecast
from compare_auc.planning.expected import NUDGE, drift, unpaired_forecast
from compare_auc.planning.plans import Aim, Plans
from compare_auc.variance import binormal, hanley_mcneil
from compare_auc.variance.effective_size import EffectiveSizes
from compare_auc.variance.moments import Moments

type Forecaster = Callable[[Plans, Aim], Forecast]
type Variance = Callable[[Array, Array, Array], Array]  # (AUC, positives, negatives)
type Covariance = Callable[
    [Array, Array, Array, Array, Array], Array
]  # (two AUCs, correlation, the same sizes)


def _binormal(plans: Plans, aim: Aim) -> Forecast:
    rows = plans.class_sizes(aim)
    sizes = EffectiveSizes.of_equal_rows(rows)
    if not np.isnan(plans.cluster_size).all():
        units = rows / plans.cluster_size[:, None]
        sizes = replace(EffectiveSizes.of_equal_rows(units), rows=rows, effective_rows=rows)
    step, zeros = plans.design_effect / rows.min(axis=1), np.zeros(len(rows))

    def covariance(first: Array, second: Array, correlation: Any) -> Array:
        """[part, plan]: the negatives' part, and the positives'."""
        return (
            binormal.covariance_by_class(first, second, correlation, rows[:, 1], rows[:, 0], plans.spread)
            * plans.design_effect
        )

    def expected(value: Array, parts: Array) -> Estimates:
        variance = np.where(sizes.has_variance.all(axis=1), parts.sum(axis=0), np.nan)
        return Estimates.of(value, Moments(variance, parts[0], parts[1], zeros, zeros), sizes, step, zeros)

    if aim.design != "paired":
        return unpaired_forecast(lambda auc: expected(auc, covariance(auc, auc, 1.0)), Auc(), plans, aim)

    def pair(first: Array, second: Array) -> tuple[Array, Array]:
        """The parts of the difference's variance, and the covariance of the reference with the difference."""
        own, both = covariance(first, first, 1.0), covariance(first, second, plans.correlation)
        return own + covariance(second, second, 1.0) - 2 * both, (both - own).sum(axis=0)

    parts, with_reference = pair(plans.auc, plans.auc + plans.delta)
    difference = expected(plans.delta, parts)
    nudge = NUDGE * np.sqrt(difference.variance)
    reference = plans.auc + nudge * with_reference / difference.variance  # its regression on the difference
    nudged = pair(reference, reference + plans.delta + nudge)[0].sum(axis=0)
    return ScoreForecast(
        replace(difference, skewness=drift(difference.variance, nudged)), Auc(), plans.delta, single=False
    )


@dataclass(frozen=True)
class _PublishedForecast:
    """For a z test whose variance is known, and is taken at the null."""

    variance: Variance
    covariance: Covariance
    plans: Plans
    aim: Aim

    def _error(self, delta: Array) -> Array:
        plans, (n_neg, n_pos) = self.plans, self.plans.class_sizes(self.aim).T
        aucs = plans.auc, plans.auc + delta
        reference, model = (self.variance(auc, n_pos, n_neg) for auc in aucs)
        contrast = model if self.aim.design == "one-sample" else reference + model
        if self.aim.design == "paired":
            contrast = contrast - 2 * self.covariance(*aucs, plans.correlation, n_pos, n_neg)
        return np.sqrt(contrast * plans.design_effect)

    def power(self, null: Array, side: Any, tail: Array) -> Array:
        clearance = side * (self.plans.delta - null) + special.ndtri(tail) * self._error(null)
        return special.ndtr(clearance / self._error(self.plans.delta))

    def width(self, tail: Array) -> Array:
        return -2 * special.ndtri(tail) * self._error(self.plans.delta)


def _hanley_mcneil_covariance(first: Array, second: Array, rho: Array, n_pos: Array, n_neg: Array) -> Array:
    both = hanley_mcneil.variance(first, n_pos, n_neg) * hanley_mcneil.variance(second, n_pos, n_neg)
    return binormal.auc_correlation(first, second, rho, n_pos, n_neg) * np.sqrt(both)


def _slopes(auc: Array) -> tuple[Array, Array, Array]:
    """Obuchowski and McClish's (1997) separation, and the AUC's slopes in the two binormal parameters."""
    u = np.sqrt(2) * special.ndtri(auc)
    f = np.exp(-(u**2) / 4) / np.sqrt(4 * np.pi)
    return u, f, -u * f / 2


def _obuchowski_variance(auc: Array, n_pos: Array, n_neg: Array) -> Array:
    (u, f, g), both = _slopes(auc), 1 / n_pos + 1 / n_neg
    return f**2 * (both + u**2 / (2 * n_pos)) + g**2 * both / 2


def _obuchowski_covariance(first: Array, second: Array, rho: Array, n_pos: Array, n_neg: Array) -> Array:
    (u1, f1, g1), (u2, f2, g2), both = _slopes(first), _slopes(second), 1 / n_pos + 1 / n_neg
    crossed = f1 * f2 * u1 * u2 + f1 * g2 * u1 + f2 * g1 * u2
    return rho * f1 * f2 * both + rho**2 * (g1 * g2 * both + crossed / n_pos) / 2


FORMULAS: dict[str, Forecaster] = {
    "binormal": _binormal,
    "hanley-mcneil": partial(_PublishedForecast, hanley_mcneil.variance, _hanley_mcneil_covariance),
    "obuchowski": partial(_PublishedForecast, _obuchowski_variance, _obuchowski_covariance),
}
