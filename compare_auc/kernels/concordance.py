"""Count the pairs that a score ranks rightly, for an outcome with any number of ordered levels.

A pair is a *first* row and a *second* row of a strictly lower level, and its weight is the first's weight as
a first times the second's as a second. One sweep down the scores keeps two Fenwick (1994) trees over the
levels, so the time is n log(levels).
"""

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels.jit import frozen, kernel, prefetch, shared
from compare_auc.kernels.ranking import Ranking
from compare_auc.kernels.sort_keys import FLAG_BITS, TIED

_ONE = np.uint64(1)
_AHEAD = np.uint64(16)


@shared
def _add(tree: Array, place: np.uint64, weight: float) -> None:
    place += _ONE
    while place < np.uint64(len(tree)):
        tree[place] += weight
        place += place & (~place + _ONE)


@shared
def _sum_before(tree: Array, place: np.uint64) -> float:
    total = tree[0] + 0  # this entry stays 0, and gives the type
    while place:
        total += tree[place]
        place &= place - _ONE
    return total


@kernel
def _sweep(entries: Array, row_mask: np.uint64, rows: Array, below: Array, trees: Array, out: Array) -> None:
    firsts, seconds, top = trees[0], trees[1], np.uint64(len(below) - 1)
    start, size = np.uint64(0), np.uint64(len(entries))
    while start < size:
        stop = start + _ONE
        while stop < size and entries[stop] & TIED:
            stop += _ONE
        ahead = (entries[min(start + _AHEAD, size - _ONE)] >> FLAG_BITS) & row_mask
        prefetch(rows, ahead)
        prefetch(out[0], ahead)
        # The trees hold the rows with higher scores. Tied rows are read before and after they join, for half
        # each.
        rounds = 1 if stop - start == _ONE else 2
        for later in range(rounds):
            for i in range(start, stop):
                row = (entries[i] >> FLAG_BITS) & row_mask
                level, first, second = np.uint64(rows[row, 0]), rows[row, 1], rows[row, 2]
                if first:
                    out[0, row] += first * (below[level] - _sum_before(seconds, level)) / rounds
                if second:
                    out[-1, row] += second * _sum_before(firsts, top - level) / rounds
            for i in range(start, start if later else stop):
                row = (entries[i] >> FLAG_BITS) & row_mask
                level = np.uint64(rows[row, 0])
                if rows[row, 1]:
                    _add(firsts, top - level, rows[row, 1])
                if rows[row, 2]:
                    _add(seconds, level, rows[row, 2])
        start = stop


class Pairs:
    """The pairs of some rows, whatever their scores. Each method can keep a row's two roles `apart`.

    Its result then has one row for the pairs in which each row is first, and another for those in which it is
    second. Otherwise it has their sum.
    """

    def __init__(self, level: Array, first: Array, second: Array) -> None:
        # Side by side, so that one fetch has all three. Without weights they are small integers.
        self._level, self._rows = level, np.empty((len(level), 3), np.result_type(first, second, np.int32))
        self._rows[:, 0], self._rows[:, 1], self._rows[:, 2] = level, first, second
        firsts, seconds = (np.bincount(level, weights).astype(np.float64) for weights in (first, second))
        self._below = np.append(0, np.cumsum(seconds[:-1]))
        self._above = np.append(np.cumsum(firsts[:0:-1])[::-1], 0)

    def totals(self, *, apart: bool) -> Array:
        """The weight of each row's pairs."""
        as_first, as_second = (
            self._rows[:, 1] * self._below[self._level],
            self._rows[:, 2] * self._above[self._level],
        )
        return np.array([as_first, as_second]) if apart else np.add(as_first, as_second, out=as_first)[None]

    def wins(self, ranking: Ranking, *, apart: bool) -> Array:
        """The weight of each row's pairs in which the first has the higher score. Ties count half."""
        out = np.zeros((1 + apart, len(self._rows)))
        _sweep(
            *ranking,
            frozen(self._rows),
            self._below,
            np.zeros((2, len(self._below) + 1), self._rows.dtype),
            out,
        )
        return out
