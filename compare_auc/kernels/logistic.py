"""The logistic regression of a label on one predictor, by Newton's method."""

import math
from typing import NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels.jit import frozen, summing_kernel

_MOST_STEPS = 200
_CONVERGED = 1e-7  # a step that moves no log odds by more than this leaves an error of about its square


@summing_kernel
def _sums(
    x: Array, positive: Array, weights: Array | None, intercept: float, slope: float, out: Array
) -> None:
    residuals = residuals_x = information = information_x = information_xx = 0.0
    for row in range(len(x)):
        weight = 1.0 if weights is None else weights[row]
        fitted = 1 / (1 + math.exp(-intercept - slope * x[row]))
        residual, variance = weight * (positive[row] - fitted), weight * fitted * (1 - fitted)
        residuals += residual
        residuals_x += residual * x[row]
        information += variance
        information_x += variance * x[row]
        information_xx += variance * x[row] * x[row]
    out[0, 0], out[1, 0] = residuals, residuals_x
    out[0, 1], out[0, 2], out[1, 1], out[1, 2] = information, information_x, information_x, information_xx


class LogisticFit(NamedTuple):
    """The log odds are `intercept + slope * x`. Every field is NaN if there is no finite solution."""

    intercept: float
    slope: float
    information: Array  # 2 x 2: the sums of mu (1 - mu) times (1, x)(1, x)'


NO_FIT = LogisticFit(np.nan, np.nan, np.full((2, 2), np.nan))


def fit_logistic(
    x: Array, positive: Array, weights: Array | None, start: tuple[float, float], *, free_slope: bool = True
) -> LogisticFit:
    """Maximise the weighted likelihood. Without `free_slope`, the slope stays at its starting value.

    A Newton step that would move some row's log odds by m is shortened by the factor log(1 + m) / m. The
    likelihood then rises at every step, from any start (Sun and Tran-Dinh 2019). The caller must make sure
    that a solution exists: see `classes_overlap`.
    """
    coefficients, sums = np.array(start, np.float64), np.zeros((2, 3))
    ends = np.array([[1, x.min()], [1, x.max()]])
    for _ in range(_MOST_STEPS):
        _sums(frozen(x), frozen(positive), weights, coefficients[0], coefficients[1], sums)
        score, information = sums[:, 0], sums[:, 1:]
        (a, b), (_, c) = information
        step = np.array([[c, -b], [-b, a]]) @ score / (a * c - b * b) if free_slope else score * [1 / a, 0]
        moved = np.abs(ends @ step).max()
        if not np.isfinite(moved):
            break
        if moved < _CONVERGED:
            return LogisticFit(coefficients[0] + step[0], coefficients[1] + step[1], information)
        coefficients += step * np.log1p(moved) / moved
    return NO_FIT


def classes_overlap(x: Array, positive: Array) -> bool:
    """Whether each class has a value above the other's lowest, without which the slope is not finite."""
    positives, negatives = x[positive], x[~positive]
    return bool(
        positives.max(initial=-np.inf) > negatives.min(initial=np.inf)
        and negatives.max(initial=-np.inf) > positives.min(initial=np.inf)
    )
