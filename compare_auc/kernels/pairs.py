"""The Mann-Whitney count alone, which needs no row numbers: split by class, sort, merge."""

import itertools
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.kernels import sort_keys
from compare_auc.kernels.jit import frozen, kernel
from compare_auc.kernels.sorting import sort
from compare_auc.kernels.threads import count_workers, each

_WINDOW = 16


@kernel
def _count_below(few: Array, many: Array) -> int:
    """Twice the pairs in which `many` is below `few`, plus the ties. Both are sorted."""
    size = len(many)
    total = below = through = 0
    for value in few:
        step = _WINDOW
        while step == _WINDOW and below + _WINDOW <= size:  # a window at a time: few branches to mispredict
            step = 0
            for offset in range(_WINDOW):
                step += many[np.uint64(below + offset)] < value
            below += step
        while below < size and many[below] < value:
            below += 1
        through = max(through, below)
        while through < size and many[through] == value:
            through += 1
        total += below + through
    return total


def _doubled_wins(positives: Array, negatives: Array) -> int:
    if len(positives) <= len(negatives):
        return _count_below(positives, negatives)
    return 2 * len(positives) * len(negatives) - _count_below(negatives, positives)


def _chunk(
    recipe: sort_keys.Recipe, positive: Array, rows: slice, room: Array
) -> tuple[Array, Array, int] | None:
    """Some rows' sorted positives and negatives, and the doubled wins among them; None for a NaN."""
    out, scratch = room[0, rows], room[1, rows]
    n_pos = sort_keys.split(recipe[0][rows], *recipe[1:], positive[rows], out)
    if n_pos < 0:
        return None
    positives, negatives = out[:n_pos], out[n_pos:]
    sort(positives, scratch)
    sort(negatives, scratch)
    return positives, negatives, _doubled_wins(positives, negatives)


def share_of_pairs(positive: Array, scores: Array) -> float | None:
    """The AUC; None if a score is NaN or a class is empty. Each thread takes a chunk of the rows."""
    size, recipe, positive = len(scores), sort_keys.recipe(scores, descending=False), frozen(positive)
    chunks, room = min(count_workers(None, size), 4), np.empty((2, size), np.uint64)
    rows = [slice(size * i // chunks, size * (i + 1) // chunks) for i in range(chunks)]
    parts: list[Any] = each(lambda part: _chunk(recipe, positive, part, room), rows, chunks)
    if None in parts:
        return None
    across = [(first[0], second[1]) for first, second in itertools.permutations(parts, 2)]
    wins = sum(each(lambda pair: _doubled_wins(*pair), across, count_workers(None, size / 5)))
    wins, n_pos = wins + sum(part[2] for part in parts), sum(len(part[0]) for part in parts)
    return wins / (2 * n_pos * (size - n_pos)) if 0 < n_pos < size else None
