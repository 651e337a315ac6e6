"""How far along a ranking a cut-off can move in a bootstrap resample of unweighted rows."""

from collections.abc import Callable

import numpy as np

from compare_auc.arrays import Array
from compare_auc.metrics.scored import Scored

# A function of the false positives, the false negatives, all the negatives and all the positives.
type Loss = Callable[[Array, Array, Array, Array], Array]

_DEVIATIONS = 4  # a normal deviate passes this once in 30,000 resamples
_STRETCHES = 4096  # more would narrow the reach by little


def near_crossing(scored: Scored, mix: tuple[int, int], share: float) -> tuple[int, int]:
    """The ranks within which `mix @ (fp, tp)` reaches this share of its total. The count is binomial."""
    corners, curve = scored.coarse_curve(_STRETCHES)
    counts = mix @ curve
    reach = _DEVIATIONS * np.sqrt(counts[-1] * share * (1 - share)) + _DEVIATIONS**2
    first, last = np.searchsorted(counts, share * counts[-1] + np.array([-reach, reach]))
    return corners[max(first - 1, 0)], corners[min(last, len(corners) - 1)]


def near_least_loss(scored: Scored, loss: Loss) -> tuple[int, int]:
    """The ranks within which the cut-off with the least loss lies.

    A stretch is within reach if the least loss that it could hold exceeds the best by under four standard
    deviations. The rows above, between and below two cut-offs are six Poisson counts, and the variance of the
    excess is the sum of the squared effects of moving each count by its own standard deviation.
    """
    corners, curve = scored.coarse_curve(_STRETCHES)
    total = curve[:, -1:]

    def loss_at(called: Array, classes: Array) -> Array:
        return loss(called[0], classes[1] - called[1], classes[0], classes[1])

    best = curve[:, [np.argmin(loss_at(curve, total))]]
    within = np.zeros(len(corners) - 1, np.bool_)
    for point in np.array(
        [[curve[0, :-1], curve[1, 1:]], [curve[0, 1:], curve[1, :-1]]]
    ):  # its box's corners
        excess, variance = loss_at(point, total) - loss_at(best, total), 0.0
        above, later = np.minimum(point, best), point > best
        parts = [
            (above, 1, 1),
            (np.abs(point - best), later, ~later),
            (total - np.maximum(point, best), 0, 0),
        ]
        for count, in_point, in_best in parts:
            for moved in np.sqrt(count) * np.eye(2)[:, :, None]:
                shifted = loss_at(point + moved * in_point, total + moved) - loss_at(
                    best + moved * in_best, total + moved
                )
                variance = variance + (shifted - excess) ** 2
        within |= excess <= _DEVIATIONS * np.sqrt(variance)
    first, last = np.flatnonzero(within)[[0, -1]]
    return corners[first], corners[last + 1]
