"""The one rule that cuts scores into bins of equal shares.

- Tied scores stay together: a value goes to the bin in which the middle of its share falls, and to the
  one nearer the centre if that is on an edge.
- A value that fills a bin's share or more has a bin of its own. So has every value, if there are no more
  values than bins.
- Categories are bins as they are, so they never come here.

The rule reads only the order of the values and their weights, and treats both ends alike, so reversed
scores give the same bins in reverse. There is one exception, which no such rule can avoid: if the weights
read the same from either end, a value at the very centre has to join one half or the other.
"""

import numpy as np

from compare_auc.arrays import Array

_ROUNDING_ERROR = 1e-12  # relative to the total weight, from summing the same weights in another order


def equal_share_cuts(
    cumulative: Array, n_bins: int, distinct: Array | None = None, *, centre_joins_later: bool
) -> tuple[Array, Array]:
    """The cuts in order: for each, the number of a distinct value, and whether the cut comes after it.

    `cumulative` is 0, and then the weight up to and including each distinct value. A cut after one value
    and a cut before the next differ only for another sample, which may have scores between the two.

    Values that lie between two cuts may have been pooled. `distinct` then counts them as `cumulative` weighs
    them.
    """
    distinct = np.arange(len(cumulative)) if distinct is None else distinct
    if distinct[-1] <= n_bins:
        return np.divmod(np.arange(2 * (len(cumulative) - 1)), 2)
    tolerance = _ROUNDING_ERROR * n_bins
    positions = cumulative * n_bins / cumulative[-1]  # in units of one bin's share
    widths = np.diff(positions)
    alone = np.flatnonzero(widths >= 1 - tolerance)

    # The edges of those bins replace the quantiles nearest to them, which would leave slivers.
    taken = positions[np.append(alone, alone + 1)]
    free = np.ones(n_bins + 1, np.bool_)
    free[[0, -1]] = False
    free[np.ceil(taken - 0.5 - tolerance).astype(int)] = False
    free[np.floor(taken + 0.5 + tolerance).astype(int)] = False
    steps = np.flatnonzero(free)

    # The numbers of values in the halves, or else their weights, tell the ends apart.
    earlier = distinct[np.searchsorted(positions, n_bins / 2 + tolerance) - 1]
    later = distinct[-1] - distinct[np.searchsorted(positions, n_bins / 2 - tolerance)]
    if asymmetry := later - earlier or _find_mirror_difference(widths, distinct, tolerance):
        centre_joins_later = bool(asymmetry > 0)
    joins_later = (2 * steps < n_bins) | ((2 * steps == n_bins) & centre_joins_later)
    targets = steps + np.where(joins_later, -tolerance, tolerance)  # a middle on an edge goes to the centre
    values = np.searchsorted(positions, targets) - 1
    comes_after = (positions[values] + positions[values + 1]) / 2 < targets
    return np.divmod(np.unique(np.concatenate([2 * values + comes_after, 2 * alone, 2 * alone + 1])), 2)


def _find_mirror_difference(weights: Array, distinct: Array, tolerance: float) -> float:
    """Return the first nonzero difference in weight between the i-th and the i-th last value, or 0.

    Each value of a pooled group has the group's mean weight, which is exact where the weights are equal.
    """
    counts = np.diff(distinct)
    indices = np.concatenate([distinct[:-1], distinct[-1] - distinct[1:]])
    indices.sort(kind="stable")
    groups = np.searchsorted(distinct, [indices, distinct[-1] - 1 - indices], "right") - 1
    differences = np.subtract(*(weights / counts)[groups])
    return next(iter(differences[np.abs(differences) > tolerance]), 0.0)
