"""Rank rows from the most to the least positive score, exactly, and find their placements."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels import sort_keys
from compare_auc.kernels.jit import frozen, kernel, prefetch
from compare_auc.kernels.sort_keys import FLAG_BITS, POSITIVE, TIED
from compare_auc.kernels.sorting import sort

_AHEAD = np.uint64(32)


class Ranking(NamedTuple):
    """Rows in rank order within each cell, as packed entries."""

    entries: Array
    row_mask: np.uint64

    @property
    def rows(self) -> Array:
        return ((self.entries >> FLAG_BITS) & self.row_mask).view(np.int64)

    @property
    def positive(self) -> Array:
        return (self.entries.astype(np.uint8) & np.uint8(POSITIVE)).view(np.bool_)

    @property
    def ends(self) -> Array:
        """0, and then one past the last entry of each group of tied scores."""
        is_first = np.ones(len(self.entries) + 1, np.bool_)
        is_first[:-1] = self.entries.astype(np.uint8) & np.uint8(TIED) == 0
        return np.flatnonzero(is_first)


def rank(
    scores: Array, positive: Array, *, reverse: bool = False, room: Sequence[Array] | None = None
) -> Ranking:
    """Rank scores that have no NaN. `room` is two float64 arrays as long: for the result, and to work in."""
    size, recipe = len(scores), sort_keys.recipe(scores, descending=not reverse)
    low = np.uint64(size.bit_length()) + FLAG_BITS
    entries, scratch = (array.view(np.uint64) for array in room or (np.empty(size), np.empty(size)))
    sort_keys.pack(*recipe, low, frozen(positive), entries)
    sort(entries, scratch)
    found = sort_keys.repair(*recipe, low, entries, scratch)
    for start, stop in scratch[: 2 * found].reshape(-1, 2).copy():
        sort(entries[start:stop], scratch)
        sort_keys.settle(entries, start, stop, low)
    return Ranking(entries, np.uint64((1 << size.bit_length()) - 1))


@kernel
def _regroup(
    entries: Array, row_mask: np.uint64, cell: Array, cursor: Array, last_group: Array, out: Array
) -> None:
    group = 0
    for entry in entries:
        group += entry & TIED == 0
        own = cell[(entry >> FLAG_BITS) & row_mask]
        out[cursor[own]] = entry | TIED if last_group[own] == group else entry & ~TIED
        last_group[own] = group
        cursor[own] += 1


def regroup(ranking: Ranking, cell: Array, bounds: Array) -> Ranking:
    """The same ranking within each cell; cell c takes up `bounds[c]:bounds[c + 1]`."""
    out = np.empty_like(ranking.entries)
    _regroup(*ranking, cell, bounds[:-1].copy(), np.zeros(len(bounds), np.int64), out)
    return Ranking(out, ranking.row_mask)


@kernel
def _place(
    entries: Array,
    row_mask: np.uint64,
    bounds: Array,
    weights: Array | None,
    out: Array,
    flipped: Array | None,
    totals: Array,
) -> None:
    one = np.uint64(1)
    for cell in range(len(bounds) - 1):
        first, end = np.uint64(bounds[cell]), np.uint64(bounds[cell + 1])
        fp, tp, wins, losses = totals[cell, 0], totals[cell, 1], totals[cell, 2], totals[cell, 3]
        while first < end:  # a group of tied scores at a time
            ahead = (entries[first + _AHEAD if first + _AHEAD < end else first] >> FLAG_BITS) & row_mask
            prefetch(out, ahead)
            if weights is not None:
                prefetch(weights, ahead)
            if flipped is not None:
                prefetch(flipped, ahead)
            row, is_positive = (entries[first] >> FLAG_BITS) & row_mask, np.int64(entries[first] & POSITIVE)
            both = 1 if weights is None else weights[row]
            pos, stop = both * is_positive, first + one
            while stop < end and entries[stop] & TIED:
                weight = 1 if weights is None else weights[(entries[stop] >> FLAG_BITS) & row_mask]
                pos, both, stop = pos + weight * np.int64(entries[stop] & POSITIVE), both + weight, stop + one
            neg = both - pos
            positives_above, negatives_above = 2 * tp + pos, 2 * fp + neg  # ties count half
            out[row] = positives_above * (1 - is_positive) - negatives_above * is_positive
            if flipped is not None:
                flipped[row] = positives_above * is_positive - negatives_above * (1 - is_positive)
            first += one
            while first < stop:
                prefetch(
                    out, (entries[first + _AHEAD if first + _AHEAD < end else first] >> FLAG_BITS) & row_mask
                )
                row, is_positive = (
                    (entries[first] >> FLAG_BITS) & row_mask,
                    np.int64(entries[first] & POSITIVE),
                )
                out[row] = positives_above * (1 - is_positive) - negatives_above * is_positive
                if flipped is not None:
                    flipped[row] = positives_above * is_positive - negatives_above * (1 - is_positive)
                first += one
            wins, losses = wins + neg * positives_above, losses + pos * negatives_above
            tp, fp = tp + pos, fp + neg
        totals[cell, 0], totals[cell, 1] = fp - totals[cell, 0], tp - totals[cell, 1]
        totals[cell, 2], totals[cell, 3] = wins, losses


def place(
    ranking: Ranking,
    bounds: Array,
    weights: Array | None,
    out: Array,
    above: Array | None = None,
    flipped: Array | None = None,
) -> Array:
    """Write each row's raw placement to `out`, and return (negatives, positives, wins, losses) by cell.

    A negative gets twice the weight of the positives ranked above it, and a positive minus twice
    that of the negatives above it. Wins and losses are doubled counts of pairs. If a cell is only a stretch
    of a longer ranking, `above` holds the weight of the negatives and of the positives that come before it.
    `flipped` receives the raw placement that each row would have under the other label.
    """
    totals = np.zeros((len(bounds) - 1, 4), np.int64 if weights is None else np.float64)
    if above is not None:
        totals[:, :2] = above
    _place(*ranking, bounds, weights, out, flipped, totals)
    return totals


@kernel
def _add_precisions(
    entries: Array,
    row_mask: np.uint64,
    bounds: Array,
    weights: Array | None,
    at_start: float,
    extra: Array,
    out: Array,
    totals: Array,
) -> None:
    one, at_end = np.uint64(1), 1 - at_start
    for cell in range(len(bounds) - 1):
        first, end = np.uint64(bounds[cell]), np.uint64(bounds[cell + 1])
        fp, tp = totals[cell, 0], totals[cell, 1]
        area = diluted = raised = by_one_more = by_excess = counted_twice = 0.0
        while first < end:
            pos = both = 0.0
            stop = first
            while stop == first or (stop < end and entries[stop] & TIED):
                weight = 1.0 if weights is None else weights[(entries[stop] >> FLAG_BITS) & row_mask]
                pos, both, stop = pos + weight * np.int64(entries[stop] & POSITIVE), both + weight, stop + one
            before, called = tp + fp, tp + fp + both
            for_negatives, for_positives = diluted, 0.0
            if pos > 0:
                opening, closing = tp / before if before > 0 else 1.0, (tp + pos) / called
                if before > 0:  # the precision at the group's start depends only on earlier rows
                    diluted += at_start * pos * opening / before
                    raised += at_start * pos * (1 - opening) / before
                own = at_start * opening + at_end * closing
                for_negatives, for_positives = diluted, own - raised
                area += pos * own
                diluted += at_end * pos * closing / called
                raised += at_end * pos * (1 - closing) / called
                by_one_more += pos * closing / (called + extra[cell, 0])
                if weights is not None:
                    by_excess += pos * closing / (called + extra[cell, 1])
                counted_twice += pos * (1 - closing) / called
            while first < stop:
                prefetch(
                    out, (entries[first + _AHEAD if first + _AHEAD < end else first] >> FLAG_BITS) & row_mask
                )
                row = (entries[first] >> FLAG_BITS) & row_mask
                out[row] = for_positives if entries[first] & POSITIVE else for_negatives
                first += one
            tp, fp = tp + pos, fp + (both - pos)
        totals[cell, 0], totals[cell, 1] = fp - totals[cell, 0], tp - totals[cell, 1]
        totals[cell, 2], totals[cell, 3], totals[cell, 4] = area, diluted, raised
        totals[cell, 5], totals[cell, 6], totals[cell, 7] = by_one_more, by_excess, counted_twice


def add_precisions(
    ranking: Ranking,
    bounds: Array,
    weights: Array | None,
    out: Array,
    above: Array | None,
    at_start: float,
    extra: Array,
) -> Array:
    """Sum each positive's precision P, of which a share `at_start` is read before its group of ties.

    With c the weight called so far, each cell's totals are its negatives, its positives, and the sums over
    its positives of P, P / c, (1 - P) / c, P / (c + e) for the cell's two `extra` weights e, and
    (1 - P) / c; the last three are read after the ties. A negative's entry in `out` is the sum of P / c
    before it, and a positive's is its own P less the sum of (1 - P) / c before it. `above` is as in `place`.
    """
    totals = np.zeros((len(bounds) - 1, 8))
    if above is not None:
        totals[:, :2] = above
    _add_precisions(*ranking, bounds, weights, at_start, np.ascontiguousarray(extra, np.float64), out, totals)
    return totals
