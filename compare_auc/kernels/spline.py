"""Logistic regression on a restricted cubic spline, with Firth's penalty."""

from typing import NamedTuple

import numpy as np
from scipy import special
lazy from scipy.linalg import lapack

from compare_auc.arrays import Array

_MAX_ITERATIONS = 2000
_TOLERANCE = 1e-3  # on the length of a Newton step, in standard errors


def build_spline_basis(x: Array, knots: Array) -> Array:
    """Return the len(x) x len(knots) basis of the cubic splines that are linear beyond the outer `knots`.

    Each coefficient is the spline's value at one knot, which is better conditioned than truncated powers.
    `knots` must hold two or more strictly increasing values.
    """
    widths = np.diff(knots)
    values = np.eye(len(knots))
    slopes = np.diff(values, axis=0) / widths[:, None]
    tridiagonal = np.diag(2 * (widths[:-1] + widths[1:]))
    band = np.arange(len(knots) - 3)
    tridiagonal[band, band + 1] = tridiagonal[band + 1, band] = widths[1:-1]
    curvatures = np.zeros_like(values)  # second derivatives at the knots, divided by 6
    curvatures[1:-1] = np.linalg.solve(tridiagonal, np.diff(slopes, axis=0))

    left = np.searchsorted(knots[1:-1], x)
    position = (x - knots[left]) / widths[left]
    rows = np.arange(len(x))
    linear = np.zeros((len(x), len(knots)))
    cubic = np.zeros_like(linear)
    for index, t in ((left, 1 - position), (left + 1, position)):
        inner = np.clip(t, 0, 1)
        linear[rows, index] = t
        # t^3 - t on [0, 1], continued along its tangents.
        cubic[rows, index] = (inner * inner * (3 * t - 2 * inner) - t) * widths[left] ** 2
    return linear + cubic @ curvatures


class FirthFit(NamedTuple):
    """A penalised logistic regression. It is the ordinary fit to the data and the pseudo-observations."""

    coefficients: Array
    inverse_root: Array  # S, where S S' is the inverse of the information matrix
    rates: Array  # the fitted probability at each point
    pseudo_counts: Array  # the pseudo-observations of each class at each point: half of its leverage


def fit_firth_logistic(design: Array, class_weights: Array, row_weights: Array) -> FirthFit | None:
    """Fit by damped Newton steps, or return None if they do not converge.

    Firth's (1993) penalty is equivalent to adding h / 2 positives and h / 2 negatives at a point of leverage
    h. It keeps the coefficients finite under separation (Heinze and Schemper 2002), and with only one class.

    Parameters
    ----------
    design : points x coefficients, of full column rank. Each row sums to 1.
    class_weights : points x 2, the total weight of the negatives and of the positives.
    row_weights : the weight of one negative and of one positive pseudo-observation.
    """
    design = np.asfortranarray(design)
    totals = class_weights.sum(axis=0) + row_weights / 2
    coefficients = np.full(design.shape[1], np.log(totals[1] / totals[0]))
    log_odds = design @ coefficients
    point_weights = class_weights.sum(axis=1)
    for _ in range(_MAX_ITERATIONS):
        rates = special.expit(log_odds)
        complements = special.expit(-log_odds)
        variances = point_weights * rates * complements
        whitened = _compute_inverse_root(design, variances).T @ design.T
        pseudo_counts = variances * (whitened * whitened).sum(axis=0) / 2
        negatives = class_weights[:, 0] + pseudo_counts * row_weights[0]
        positives = class_weights[:, 1] + pseudo_counts * row_weights[1]
        inverse_root = _compute_inverse_root(design, (negatives + positives) * rates * complements)
        gradient = (positives * complements - negatives * rates) @ design @ inverse_root
        if gradient @ gradient < _TOLERANCE**2 * row_weights.min():
            return FirthFit(coefficients, inverse_root, rates, pseudo_counts)
        step = inverse_root @ gradient
        coefficients += step * _find_step_size(log_odds, design @ step, negatives, positives)
        log_odds = design @ coefficients
    return None


def _compute_inverse_root(design: Array, variances: Array) -> Array:
    """Return S such that S S' inverts the information matrix. QR avoids squaring the condition number."""
    factors = lapack.dgeqrf(design * np.sqrt(variances)[:, None], overwrite_a=True)[0]
    return lapack.dtrtri(np.triu(factors[: design.shape[1]]))[0]


def _find_step_size(log_odds: Array, change: Array, negatives: Array, positives: Array) -> float:
    """Halve the Newton step until the likelihood rises, as it must once no log odds change by more than 1."""

    def compute_loss(size: float) -> float:
        moved = log_odds + size * change
        return -(positives @ special.log_expit(moved) + negatives @ special.log_expit(-moved))

    size = 1.0
    max_change = np.abs(change).max()
    while size * max_change > 1 and compute_loss(size) >= compute_loss(0):
        size /= 2
    return size
