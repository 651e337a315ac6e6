"""Read one batch of a stream, in a form that can be compared with any other batch."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, listing, option
from compare_auc.inputs.columns import Column, Reader
from compare_auc.inputs.outcomes.binary import positive_label
from compare_auc.inputs.scores import to_score
from compare_auc.inputs.validate import missing_rows


class Batch(NamedTuple):
    scores: Array
    positive: Array

    def take(self, rows: Array | slice) -> Batch:
        return Batch(self.scores[rows], self.positive[rows])

    @property
    def counts(self) -> Array:
        return np.array([~self.positive, self.positive], np.int64)


def read_batch(
    y_true: Any, y_score: Any, seen: list[Any], pos_label: Any, nan_policy: str
) -> tuple[Batch, list[Any], int]:
    """The complete rows, the stream's labels so far, and how many rows were omitted."""
    reader = Reader()
    label, score = reader.read("y_true", y_true), reader.read("y_score", y_score)
    codes, levels = label.coded()
    names = levels.tolist()
    labels = join_labels(seen, [names[code] for code in np.unique(codes) if code >= 0], pos_label)
    batch = Batch(
        _numbers(score), np.array([*(name == positive_of(pos_label) for name in names), False])[codes]
    )
    missing = missing_rows([label, score], nan_policy)
    batch = batch if missing is None else batch.take(~missing)
    return batch, labels, len(codes) - len(batch.scores)


def positive_of(pos_label: Any) -> Any:
    return 1 if pos_label is None else pos_label


def join_labels(seen: list[Any], new: list[Any], pos_label: Any) -> list[Any]:
    """Check the labels of the whole stream as those of one column, though one class may not have come yet."""
    labels = list(dict.fromkeys([*seen, *new]))
    if len(labels) > 1:
        positive_label("y_true", labels, pos_label)
    elif pos_label is None and not set(labels) <= {0, 1, -1}:
        raise InputError(
            t"The label in 'y_true' is {listing(labels)}. Say which is positive with {option('pos_label')}."
        )
    return labels


def _numbers(column: Column) -> Array:
    score = to_score(column)
    if score.categorical:
        raise InputError("y_score must be numeric, since categories can differ between batches. Pass codes.")
    return score.original()


def widened(scores: Array, at_least: np.dtype[Any]) -> Array:
    """A copy in the first of float64, int64 and Python's numbers, from `at_least` on, that loses nothing."""
    kind = scores.dtype.kind
    small = kind in "iu" and ((scores >= -(2**53)) & (scores <= 2**53)).all()
    if at_least.kind == "f" and scores.itemsize <= 8 and (kind == "f" or small or not len(scores)):
        return scores.astype(np.float64)
    if at_least.kind != "O" and kind != "O" and _are_int64(scores):
        return scores.astype(np.int64)
    return np.array([_plain(score) for score in scores.tolist()], object)


def _are_int64(scores: Array) -> bool:
    if scores.dtype.kind == "f":
        return bool(((np.abs(scores) < 2.0**63) & (scores == np.floor(scores))).all())
    return bool((scores <= 2**63 - 1).all())


def _plain(score: Any) -> Any:
    """An extended-precision float compares exactly with other numbers only as a fraction."""
    if not isinstance(score, np.floating):
        return score
    return Fraction(*score.as_integer_ratio()) if np.isfinite(score) else float(score)
