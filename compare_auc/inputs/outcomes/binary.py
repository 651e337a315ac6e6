"""An outcome with two classes. Which of them is positive is never guessed."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, Message, OptionError, listing, option, suggestion
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Column, Reader
from compare_auc.inputs.outcomes.outcome import Outcome, Targets
from compare_auc.inputs.request import Request
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score, read_models

SCORED_CLASS = "scored_class"  # in the attrs of a frame from `predictions`: the class that each column scores
_ROUNDING = 2**-7  # what two probabilities in the narrowest float type, bfloat16, may lose together


@dataclass(frozen=True)
class Binary(Outcome):
    kind = "binary"

    def check(self, sample: Sample) -> None:
        if not sample.class_rows.any(axis=0).all():
            raise messages.one_class(
                self.name, f"every row is {'positive' if self.positive.any() else 'negative'}"
            )
        check_folds(sample, self.positive)


def check_folds(sample: Sample, members: Array, used: Array | slice = slice(None)) -> None:
    """Refuse folds that lie wholly inside or outside a class. In a segment they give a note instead."""
    if sample.fold is not None and not sample.segments.keys:
        rows, inside = np.bincount(sample.fold[used]), np.bincount(sample.fold[used], members[used])
        if lacking := np.count_nonzero((rows > 0) & ((inside == 0) | (inside == rows))):
            raise InputError(
                t"Every fold needs every class, and {lacking:,} of {np.count_nonzero(rows):,} lack one. Use"
                t" fewer, or stratified, folds; or leave out {option('fold')} to pool the predictions."
            )


def as_binary(sample: Sample, positive: Array, scores: dict[str, Score]) -> Sample:
    """The same rows and design, with these labels and scores."""
    return replace(sample, outcome=Binary(sample.outcome.name, positive), scores=scores)


def require_binary(sample: Sample, what: Message) -> None:
    if not isinstance(sample.outcome, Binary):
        raise OptionError(t"{what} needs one column of labels, with two classes.")


def read_binary(request: Request, reader: Reader) -> Targets:
    labels = reader.read("y_true", request.y_true)
    outcome = Binary(labels.name, read_positive(labels, request.pos_label))
    if request.average != "macro" or request.needs_average or request.labels is not None:
        raise OptionError(
            t"{option('average')} and {option('labels')} apply only with {option('multi_class')}, to"
            t" multilabel targets, or to predicted labels with no threshold."
        )
    scores, columns = read_models(
        request.scores, request.reverse, reader, partial(_positive_scores, labels, request, reader)
    )
    return Targets(outcome, scores, [labels, *columns])


def is_two_probabilities(source: Any) -> bool:
    """Whether this is what predict_proba gives for two classes: an array of pairs that sum to 1."""
    if not isinstance(source, np.ndarray) or source.shape[1:] != (2,) or source.dtype.kind != "f":
        return False
    return not (np.abs(source[:, 0] + source[:, 1] - 1) > _ROUNDING).any()


def _positive_scores(labels: Column, request: Request, reader: Reader, model: str, source: Any) -> Any:
    """A model's scores for the positive class. predict_proba has the classes in sorted order."""
    positive = 1 if request.pos_label is None else request.pos_label
    if is_two_probabilities(source):
        if request.pos_label is None:
            return source[:, 1]
        found = used_labels(labels)[2]
        if len(found) == 1:  # the other class is the positive one, or is known if the labels are 0 and 1
            found = [0, 1] if {*found, positive} <= {0, 1} else list({*found, positive})
        classes = sorted(found)
        return source[:, classes.index(positive_label(labels.name, classes, positive))]
    holder, column = (
        (reader.data, source) if isinstance(source, str) else (source, getattr(source, "name", None))
    )
    if (
        isinstance(holder, pd.DataFrame | pd.Series)
        and SCORED_CLASS in holder.attrs
        and request.reverse is None
    ):
        scored = holder.attrs[SCORED_CLASS].get(column, positive)
        if scored != positive and scored in used_labels(labels)[2]:
            raise InputError(
                t"{model!r} holds the scores for the class {scored!r}, which is not the positive one. Give"
                t" predictions the same {option('pos_label')} as this call."
            )
    return source


def used_labels(column: Column) -> tuple[Array, Array, list[Any]]:
    """Each row's code, the codes that occur, and the labels that they stand for."""
    codes, levels = column.coded()
    used = np.flatnonzero(np.bincount(codes.astype(np.intp) + 1, minlength=len(levels) + 1)[1:])
    return codes, used, levels[used].tolist()


def zero_one(labels: Array) -> Array | None:
    """The positives, if the labels are plainly boolean or 0/1."""
    kind = labels.dtype.kind
    if kind == "b":
        return np.ascontiguousarray(labels)
    if kind not in "iuf":
        return None
    positive = labels == 1
    others = len(labels) - np.count_nonzero(labels == 0) if kind == "f" else np.count_nonzero(labels)
    return positive if np.count_nonzero(positive) == others else None


def positive_label(column: str, labels: Sequence[Any], pos_label: Any) -> Any:
    """Which of a column's distinct labels is the positive one."""
    if len(labels) == 0:
        raise messages.no_rows()
    if len(labels) == 1:
        raise messages.one_class(column, f"every label is {listing(labels)}")
    if len(labels) > 2:
        like_scores = len(labels) > 20 or any(isinstance(x, float) and not x.is_integer() for x in labels)
        swapped = "Are the labels and scores in each other's place?"
        hint = (
            swapped
            if like_scores
            else t'For several classes, pass {option("multi_class", "ovr")} or "ovo". {swapped}'
        )
        raise InputError(
            t"{column!r} must have exactly two labels, but has {len(labels):,}: {listing(labels)}. {hint}"
        )
    if pos_label is None:
        numeric = all(isinstance(label, numbers.Number | np.bool_) for label in labels)
        if not numeric or set(labels) not in ({0, 1}, {-1, 1}):
            raise InputError(
                t"The labels in {column!r} are {listing(labels)}. Say which is positive with"
                t" {option('pos_label')}."
            )
        pos_label = 1
    if isinstance(pos_label, str) and all(isinstance(label, bytes) for label in labels):
        pos_label = pos_label.encode()
    if np.ndim(pos_label) or pos_label not in labels:
        raise InputError(
            t"{option('pos_label', pos_label)} is not among the labels in {column!r}, which are"
            t" {listing(labels)}.{suggestion(pos_label, labels)}"
        )
    return labels[labels.index(pos_label)]


def _is_positive(column: str, label: Any, pos_label: Any) -> bool:
    """Whether the only label in a column is the positive one.

    A `pos_label` that differs from it only in case, spacing or type is refused as a likely mistake.
    """
    if pos_label is None and isinstance(label, numbers.Number | np.bool_) and label in (0, 1, -1):
        return bool(label == 1)
    if isinstance(label, bytes) and isinstance(pos_label, str):
        pos_label = pos_label.encode()
    if pos_label is None or np.ndim(pos_label):
        raise messages.one_class(
            column, t"every label is {listing([label])}, and {option('pos_label')} does not say what that is"
        )
    if label != pos_label and str(label).strip().casefold() == str(pos_label).strip().casefold():
        raise InputError(
            t"{option('pos_label', pos_label)} is not the label in {column!r}, which is {listing([label])}."
        )
    return bool(label == pos_label)


def read_positive(column: Column, pos_label: Any) -> Array:
    """A boolean for each row. Rows with a missing label get either value."""
    if pos_label is None and column.levels is None and (positive := zero_one(column.values)) is not None:
        return positive
    codes, used, labels = used_labels(column)
    if len(labels) == 1:
        return np.full(len(codes), _is_positive(column.name, labels[0], pos_label))
    return codes == used[labels.index(positive_label(column.name, labels, pos_label))]
