"""Adjust a family of p-values. Rows with no p-value are not part of the family."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import special
lazy from scipy.optimize import brentq
lazy from statsmodels.stats.multitest import multipletests

from compare_auc.arrays import Array
from compare_auc.errors import check_choice
from compare_auc.inference.intervals import SMALLEST_P

_STATSMODELS = (
    *("bonferroni", "sidak", "holm-sidak", "holm", "simes-hochberg", "hommel"),
    *("fdr_bh", "fdr_by", "fdr_tsbh", "fdr_tsbky", "fdr_gbs"),
)
_DIRECTIONS, _AT_A_TIME = 2**15, 2**10
_GRID = np.linspace(0, 38, 1521)

type Adjuster = Callable[[Array], Array]


def check_adjustment(p_adjust: Any) -> str:
    check_choice("p_adjust", p_adjust, (*_STATSMODELS, "max-t", "none", None))
    return p_adjust or "none"


def holm(p: Array) -> Array:
    """Holm's (1979) step-down adjustment."""
    order, out = np.argsort(p), np.empty(len(p))
    out[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return out


def adjust(p: Array, method: str, alpha: float) -> Array:
    out, family = p.copy(), np.flatnonzero(~np.isnan(p))
    if len(family) < 2 or method == "none":
        return out
    if method == "holm":  # the default is our own, since statsmodels takes a second to import
        out[family] = holm(p[family])
        return out
    with np.errstate(divide="ignore"):
        out[family] = multipletests(p[family], alpha, method)[1]
    # The adaptive methods can lower a p-value, which would give a verdict that the row's interval denies.
    return np.maximum(out, p)


class CorrelatedTests(NamedTuple):
    """Tests of the differences `second - first` between some estimates, from the estimates' covariance."""

    covariance: Array
    first: Array
    second: Array


def _largest(tests: CorrelatedTests, sides: int) -> tuple[Array, int]:
    """The largest z in each of many random directions of unit length, and the number of their dimensions."""
    values, vectors = np.linalg.eigh(tests.covariance)
    kept = values > 1e-15 * values[-1]
    loadings = vectors[:, kept] * np.sqrt(values[kept])
    pairs = [
        (tests.first[start : start + 64], tests.second[start : start + 64])
        for start in range(0, len(tests.first), 64)
    ]
    scales = [
        1 / np.maximum(np.linalg.norm(loadings[s] - loadings[r], axis=1), 1e-150)[:, None] for r, s in pairs
    ]
    rng, found = np.random.default_rng(0), []
    for _ in range(_DIRECTIONS // _AT_A_TIME):
        directions = rng.standard_normal((loadings.shape[1], _AT_A_TIME))
        estimates, ends = (
            loadings @ (directions / np.linalg.norm(directions, axis=0)),
            np.full((2, _AT_A_TIME), -1.0),
        )
        for (first, second), scale in zip(pairs, scales, strict=True):
            z = (estimates[second] - estimates[first]) * scale
            ends = np.maximum(ends, [z.max(axis=0), -z.min(axis=0)])  # this direction's, and its opposite's
        found.append(ends.max(axis=0) if sides == 2 else ends.ravel())
    return np.concatenate(found), loadings.shape[1]


def _exceedance(tests: CorrelatedTests, sides: int) -> Array:
    """P(the largest of these correlated z exceeds c), for each c in the grid.

    A normal vector is a random direction times a chi length. The directions are simulated, with a
    fixed seed, and the length is integrated exactly, so that far tails keep their precision.
    """
    single, (largest, rank) = sides * special.ndtr(-_GRID), _largest(tests, sides)
    counts, edges = np.histogram(largest, 200, (1e-3, 1 + 1e-6))
    sums = np.histogram(largest, edges, weights=largest)[0]
    radii = sums[counts > 0] / counts[counts > 0]
    tails = special.chdtrc(rank, (_GRID[::10, None] / radii) ** 2) @ counts[counts > 0] / len(largest)
    factor = np.clip(tails / np.maximum(single[::10], 1e-300), 1, len(tests.first))
    if rank > 1:  # too few directions get this far, so Bonferroni's bound takes over
        factor[single[::10] < 1e-12] = len(tests.first)
    return np.minimum(single * np.interp(_GRID, _GRID[::10], factor), 1)


class MaxT:
    """The single-step max-t adjustment, over independent blocks of correlated contrasts.

    `extra` counts contrasts that have a p-value but no variance, and are taken as independent.
    """

    def __init__(self, blocks: Iterable[CorrelatedTests], sides: int, extra: int = 0) -> None:
        self._single = np.maximum(sides * special.ndtr(-_GRID), SMALLEST_P)
        log_none = extra * np.log1p(-np.minimum(self._single, 1 - 1e-16))
        for tests in blocks:
            block = self._single if len(tests.first) == 1 else _exceedance(tests, sides)
            log_none = log_none + np.log1p(-np.minimum(block, 1 - 1e-16))
        self._factor = np.maximum(-np.expm1(log_none) / self._single, 1)

    def __call__(self, p: Array) -> Array:
        return np.minimum(p * np.interp(-np.log(p), -np.log(self._single), self._factor), 1)

    def level(self, alpha: float) -> float:
        """The significance level for each test at which the whole family has the given error rate."""
        excess = lambda log_p: float(self(np.exp(log_p))) - alpha  # noqa: E731
        return alpha if excess(np.log(alpha)) <= 1e-15 else float(np.exp(brentq(excess, -700, np.log(alpha))))
