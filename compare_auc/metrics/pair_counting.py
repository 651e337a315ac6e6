"""Count rightly ranked pairs: for each row, for plain arrays, or one pair at a time."""

from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option
from compare_auc.inputs.keys import bounds_of
from compare_auc.inputs.outcomes.binary import zero_one
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import RANKABLE
from compare_auc.kernels.pairs import share_of_pairs
from compare_auc.limits import MAX_PAIRS
from compare_auc.metrics.areas import place_rows


def placements_by_model(sample: Sample) -> dict[str, Array]:
    """The share of each row's pairs, within its segment and fold, that each model ranks rightly."""
    cell = sample.cell
    bounds, columns = bounds_of(cell, 0), {}
    for model, score in sample.scores.items():
        raw = np.empty(len(sample))
        totals = place_rows(sample, score, cell if len(bounds) > 2 else None, bounds, raw)
        others = 2 * np.where(sample.positive, totals[cell, 0], totals[cell, 1])
        columns[model] = (raw + sample.positive * others) / np.where(others > 0, others, np.nan)
    return columns


def auc_of_clean_arrays(y_true: Any, y_score: Any) -> float | None:
    """A short cut for arrays that need no converting. Anything doubtful goes on to the validator."""
    if not (type(y_true) is type(y_score) is np.ndarray and y_true.shape == y_score.shape == (y_score.size,)):
        return None
    if y_score.dtype not in RANKABLE or (positive := zero_one(y_true)) is None:
        return None
    return share_of_pairs(positive, np.ascontiguousarray(y_score))


def auc_by_pairs(sample: Sample) -> float:
    """Look at every positive beside every negative, a block of positives at a time."""
    values, positive = sample.scores["y_score"].values, sample.positive
    positives, negatives = values[positive], values[~positive]
    if len(positives) * len(negatives) > MAX_PAIRS:
        raise InputError(
            t"{option('method', 'pairs')} would look at {len(positives) * len(negatives):,} pairs, and its"
            t" limit is {MAX_PAIRS:,}. {option('method', 'rank')} gives the same number."
        )
    weights: Array = sample.weigh(np.ones(len(sample), np.int64))
    own, other = weights[positive], weights[~positive]
    wins, step = 0, max(2**20 // len(negatives), 1)
    for start in range(0, len(positives), step):
        block = positives[start : start + step, None]
        doubled = (block > negatives).view(np.int8) + (block >= negatives).view(np.int8)
        wins += (own[start : start + step] @ np.einsum("ij,j", doubled, other)).item()
    return min(wins / (2 * own.sum().item() * other.sum().item()), 1.0)
