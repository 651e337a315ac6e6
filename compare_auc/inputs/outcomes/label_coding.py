"""Detect predicted labels that number the classes differently from the true labels."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
lazy from scipy import special

from compare_auc.arrays import Array

# Levels of the sign tests. A recoding that maps every label to a class is itself evidence, so it needs less.
_ALPHA = 0.001
_ALPHA_ONTO_CLASSES = 0.05


def is_miscoded(labels: list[Any], class_count: int, actual: Array, predicted: Array, counts: Array) -> bool:
    """Test whether the predicted labels are class indices, or the classes offset by 1.

    `actual` and `predicted` index `labels`, of which the first `class_count` are the classes. They are
    miscoded if a recoding leaves fewer rows outside the classes and is significantly more accurate. A model
    at chance shows no such gain. So they are also miscoded if a recoding leaves no row outside and is not
    significantly less accurate, and some label is too frequent for a class that the sample lacks by chance.
    """
    outside_counts = np.bincount(predicted, counts)[class_count:]
    if not outside_counts.any() or not all(re.fullmatch(r"-?\d{1,18}", str(label)) for label in labels):
        return False
    values = np.array(list(map(int, labels)))
    classes = np.sort(values[:class_count])
    is_correct = actual == predicted
    is_frequent = _compute_sign_p_value(outside_counts.max(), 0) < _ALPHA
    for recoded in _generate_recodings(values[predicted], classes):
        remaining = counts[~np.isin(recoded, classes)].sum()
        is_correct_recoded = recoded == values[actual]
        gains = counts[is_correct_recoded & ~is_correct].sum()
        losses = counts[is_correct & ~is_correct_recoded].sum()
        alpha = _ALPHA if remaining else _ALPHA_ONTO_CLASSES
        if remaining < outside_counts.sum() and _compute_sign_p_value(gains, losses) < alpha:
            return True
        if remaining == 0 and is_frequent and _compute_sign_p_value(losses, gains) >= alpha:
            return True
    return False


def _generate_recodings(predicted: Array, classes: Array) -> Iterator[Array]:
    """Yield `predicted` offset by 1 either way, read as 0-based or 1-based indices, and matched by rank."""
    yield predicted + 1
    yield predicted - 1
    distinct, ranks = np.unique(predicted, return_inverse=True)
    for base in (0, 1):
        if base <= distinct[0] and distinct[-1] < base + len(classes):
            yield classes[predicted - base]
    if len(distinct) == len(classes):
        yield classes[ranks]


def _compute_sign_p_value(successes: float, failures: float) -> float:
    """Return the probability of at least `successes` heads in `successes + failures` fair coin tosses."""
    return float(special.betainc(successes, failures + 1, 0.5)) if successes else 1.0
