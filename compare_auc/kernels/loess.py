"""Cleveland's loess for one predictor, as R computes it by default: local quadratics with a span of 0.75.

The local fits are made at nine vertices, and joined by the cubic that has their values and slopes. The
curve is linear in the responses, so its variance follows from the two matrices that define it.
"""

from typing import NamedTuple

import numpy as np

from compare_auc.arrays import Array

SPAN = 0.75
_HALVINGS = 3  # R halves the rows until a cell holds under a fifth of the span, which takes three rounds
_VERTICES = 2**_HALVINGS + 1
_MARGIN = 0.005  # the outer vertices lie this share of the range beyond the data


class Loess(NamedTuple):
    """The curve is `basis(x) @ loadings @ sums`, where `sums` are each point's weighted responses."""

    vertices: Array
    loadings: Array  # (a value for each vertex, then a slope for each) x points

    def basis(self, x: Array) -> Array:
        """The weights of Hermite's cubic interpolation at `x`."""
        count, rows = len(self.vertices), np.arange(len(x))
        out = np.zeros((len(x), 2 * count))
        left = np.clip(np.searchsorted(self.vertices, x) - 1, 0, count - 2)
        width = self.vertices[left + 1] - self.vertices[left]
        t = (x - self.vertices[left]) / width
        out[rows, left], out[rows, left + 1] = (1 - t) ** 2 * (1 + 2 * t), t**2 * (3 - 2 * t)
        out[rows, count + left], out[rows, count + left + 1] = (
            t * (1 - t) ** 2 * width,
            t**2 * (t - 1) * width,
        )
        return out


def _middle_ranks(first: int, last: int, halvings: int) -> list[int]:
    if halvings == 0 or first >= last:
        return []
    middle = (first + last) // 2
    return [
        *_middle_ranks(first, middle, halvings - 1),
        middle,
        *_middle_ranks(middle + 1, last, halvings - 1),
    ]


def loess(x: Array, weights: Array, rows: Array) -> Loess:
    """The smoother for increasing points `x`, each with a total weight and a number of rows.

    With no more points than vertices, as with a few grades, there is nothing to smooth, and the curve goes
    through each point's own mean. Where scores are heaped, a neighbourhood is widened until it holds half of
    the points, since a quadratic cannot be fitted to one heap.
    """
    if len(x) <= _VERTICES:
        vertices = x if len(x) > 1 else np.append(x, x + 1)
        return Loess(vertices, np.eye(2 * len(vertices), len(x)) / weights)
    total, margin = round(rows.sum()), _MARGIN * (x[-1] - x[0])
    inner = x[np.searchsorted(np.cumsum(rows), _middle_ranks(0, total - 1, _HALVINGS), "right")]
    vertices = np.unique([x[0] - margin, *inner, x[-1] + margin])

    offsets = x - vertices[:, None]
    nearest = np.argsort(np.abs(offsets), axis=1, kind="stable")
    reach = np.maximum((np.cumsum(rows[nearest], axis=1) < int(SPAN * total)).sum(axis=1), len(x) // 2)
    each = np.arange(len(vertices))
    radius = np.abs(offsets[each, nearest[each, reach]])[:, None]

    scaled = offsets / radius
    tricube = np.maximum(1 - np.abs(scaled) * scaled * scaled, 0) ** 3
    design = np.stack([np.ones_like(scaled), scaled, scaled * scaled], axis=1)  # vertices x 3 x points
    local = design * tricube[:, None]
    coefficients = np.linalg.pinv((local * weights) @ design.swapaxes(1, 2), hermitian=True) @ local
    return Loess(vertices, np.concatenate([coefficients[:, 0], coefficients[:, 1] / radius]))
