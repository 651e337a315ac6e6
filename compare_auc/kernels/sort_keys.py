"""Turn scores into uint64 keys that sort as the scores do, alone or packed with their row numbers.

Sorting values is several times faster than `argsort`, so to rank rows each becomes one entry:

    | leading bits of the key | row number | tied with the one before | positive |
"""

from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels.jit import frozen, kernel, prefetch, shared

POSITIVE, TIED, FLAG_BITS = np.uint64(1), np.uint64(2), np.uint64(2)
SHORT_RUN = 64  # longer runs get a real sort, which keeps the repair O(n log n)
_AHEAD = np.uint64(24)
_SIGN = np.uint64(1 << 63)
_MAGNITUDE = (1 << 63) - 1
_BITS = {4: np.dtype(np.int32), 8: np.dtype(np.int64)}
_INFINITY = {4: 0x7F800000 << 32, 8: 0x7FF << 52}

type Recipe = tuple[Array, int, int, np.uint64]


def recipe(scores: Array, *, descending: bool) -> Recipe:
    """What the kernels need to make keys of float32, float64, int32, int64 or uint64 scores."""
    kind, size = scores.dtype.kind, scores.itemsize
    shift = 64 - 8 * size
    if kind == "i" and len(scores):  # move small integers to the top, where the first sort sees them
        shift = 63 - max(int(scores.max()), ~int(scores.min())).bit_length()
    flip = np.uint64(0) if kind == "u" else _SIGN
    return (
        frozen(scores, _BITS[size]),
        shift,
        _INFINITY[size] if kind == "f" else 0,
        ~flip if descending else flip,
    )


@shared
def _key(bits: Any, shift: int, infinity: int, flip: np.uint64) -> np.uint64:
    wide = np.int64(bits) << shift
    if infinity != 0 and wide < 0:
        wide = -(wide & _MAGNITUDE)  # so that -0.0 ties with 0.0
    return np.uint64(wide) ^ flip


@kernel
def split(bits: Array, shift: int, infinity: int, flip: np.uint64, positive: Array, out: Array) -> int:
    """Fill `out` with the positives' keys, then the negatives'. Returns the positives; -1 for a NaN."""
    front, back, largest = np.uint64(0), np.uint64(len(bits) - 1), 0
    for row in range(len(bits)):
        out[front] = out[back] = _key(bits[row], shift, infinity, flip)  # both ends, to need no branch
        magnitude = (np.int64(bits[row]) << shift) & _MAGNITUDE
        largest = magnitude if magnitude > largest else largest
        front += np.uint64(positive[row])
        back -= np.uint64(not positive[row])
    return -1 if 0 < infinity < largest else np.int64(front)


@kernel
def pack(
    bits: Array, shift: int, infinity: int, flip: np.uint64, low: np.uint64, side: Array, out: Array
) -> None:
    for row in range(len(bits)):
        key = _key(bits[row], shift, infinity, flip)
        out[row] = (key >> low << low) | (np.uint64(row) << FLAG_BITS) | np.uint64(side[row])


@kernel
def repair(
    bits: Array, shift: int, infinity: int, flip: np.uint64, low: np.uint64, entries: Array, long_runs: Array
) -> int:
    """Order each run of sorted entries whose leading bits collide by the bits that did not fit.

    Runs too long for an insertion sort are only re-keyed, and listed. Returns how many there are.
    """
    one, size, found = np.uint64(1), np.uint64(len(entries)), 0
    start, low_mask = np.uint64(0), (one << low) - one
    for stop in range(one, size + one):
        if stop < size and (entries[stop] ^ entries[start]) >> low == 0:
            continue
        if stop - start > one:
            all_tied = True
            for i in range(start, stop if shift < np.int64(low) else start):  # else no bits were lost
                prefetch(bits, (entries[i + _AHEAD if i + _AHEAD < size else i] & low_mask) >> FLAG_BITS)
                tail = entries[i] & low_mask
                lost = _key(bits[tail >> FLAG_BITS], shift, infinity, flip) << (np.uint64(64) - low)
                entries[i] = lost | tail
                all_tied &= (lost ^ entries[start]) >> low == 0
            if all_tied or stop - start <= SHORT_RUN:
                settle(entries, start, stop, low)
            else:
                long_runs[found], long_runs[found + 1], found = start, stop, found + 2
        start = stop
    return found // 2


@kernel
def settle(entries: Array, start: np.uint64, stop: np.uint64, low: np.uint64) -> None:
    """Insertion-sort a run that is short or already in order, and flag its ties."""
    one = np.uint64(1)
    for i in range(start + one, stop):
        entry, place = entries[i], i
        while place > start and entries[place - one] > entry:
            entries[place] = entries[place - one]
            place -= one
        entries[place] = entry
    for i in range(start + one, stop):
        entries[i] |= TIED * np.uint64((entries[i] ^ entries[i - one]) >> low == 0)
