"""Sums over weighted rows under both labels, each label counted by its probability."""

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels.jit import frozen, summing_kernel

_BLOCK = 2048  # rows whose influence values, for all models, stay in the cache


@summing_kernel
def _sum_by_class(values: Array, copies: Array | None, probability: Array, bounds: Array, out: Array) -> None:
    for segment in range(len(bounds) - 1):
        for row in range(np.uint64(bounds[segment]), np.uint64(bounds[segment + 1])):
            term = 1.0 if copies is None else copies[row]
            as_negative, as_positive = term * (1.0 - probability[row]), term * probability[row]
            for power in range(len(out)):
                as_negative, as_positive = as_negative * values[row], as_positive * values[row]
                out[power, segment, 0] += as_negative
                out[power, segment, 1] += as_positive


def sum_powers_by_class(
    values: Array, copies: Array | None, probability: Array, bounds: Array, power_count: int
) -> Array:
    """Return the sums of the first powers of `values`, as powers x segments x 2.

    A row counts as a positive with its `probability`, which may be its label, and otherwise as a negative.
    """
    out = np.zeros((power_count, len(bounds) - 1, 2))
    _sum_by_class(frozen(values), copies, frozen(probability), bounds, out)
    return out


@summing_kernel
def _sum_anticipated(
    observed: Array,
    flipped: Array,
    positive: Array,
    probability: Array,
    weights: Array,
    copies: Array | None,
    bounds: Array,
    mean_weights: Array,
    out: Array,
) -> None:
    for segment in range(len(bounds) - 1):
        negative_mean, positive_mean = mean_weights[segment, 0], mean_weights[segment, 1]
        for start in range(bounds[segment], bounds[segment + 1], _BLOCK):
            stop = min(start + _BLOCK, bounds[segment + 1])
            for r in range(len(observed)):
                for s in range(r):
                    squares = signed = absolute = 0.0
                    for row in range(np.uint64(start), np.uint64(stop)):
                        count = 1.0 if copies is None else copies[row]
                        own, other = observed[r, row] - observed[s, row], flipped[r, row] - flipped[s, row]
                        u1, u0 = (own if positive[row] else other), (other if positive[row] else own)
                        u1, u0, inverse = u1 / count, u0 / count, 1.0 / weights[row]
                        square1 = count * probability[row] * u1 * u1
                        square0 = count * (1.0 - probability[row]) * u0 * u0
                        cube1 = square1 * u1 * max(1.0 - positive_mean * inverse, 0.0)
                        cube0 = square0 * u0 * max(1.0 - negative_mean * inverse, 0.0)
                        squares += square1 + square0
                        signed += cube1 + cube0
                        absolute += abs(cube1) + abs(cube0)
                    out[0, segment, r, s] += squares
                    out[0, segment, s, r] += squares
                    out[1, segment, r, s] += (absolute + signed) / 2
                    out[1, segment, s, r] += (absolute - signed) / 2


def sum_anticipated_powers(
    observed: Array,
    flipped: Array,
    positive: Array,
    probability: Array,
    weights: Array,
    copies: Array | None,
    bounds: Array,
    mean_weights: Array,
) -> Array:
    """Return two expected sums for each difference r - s, as 2 x [segment, r, s].

    `observed` and `flipped` are models x rows influence values, under each row's label and under the other.
    The first sum is of their squares. The second is of the positive cubes, each multiplied by the proportion
    of the row's weight that exceeds the class's `mean_weights`. `weights` are those of single copies.
    """
    out = np.zeros((2, len(bounds) - 1, len(observed), len(observed)))
    _sum_anticipated(
        observed, flipped, frozen(positive), probability, frozen(weights), copies, bounds, mean_weights, out
    )
    return out
