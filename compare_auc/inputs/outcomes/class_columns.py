"""Read multiclass and multilabel input. Class columns are matched by name, never by a guessed order."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, check_choice, listing, option
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Column, Reader, columns_of, is_array, is_frame, matrix_columns
from compare_auc.inputs.copies import CLASS
from compare_auc.inputs.keys import segment_codes
from compare_auc.inputs.outcomes.binary import read_positive
from compare_auc.inputs.outcomes.classes import Classes
from compare_auc.inputs.outcomes.outcome import Targets
from compare_auc.inputs.request import Request
from compare_auc.inputs.scores import Score, distinct_models, reversed_models, to_score
from compare_auc.limits import MAX_CLASSES, MAX_PAIRED_CLASSES


def is_multilabel(y_true: Any, reader: Reader) -> bool:
    return len(y_true) > 1 if reader.are_names(y_true) else has_several_columns(y_true)


def has_several_columns(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) > 0 and is_array(value[0]) and len(value[0]) > 1
    shape: Any = getattr(value, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def _frame_columns(name: str, frame: Any, labels: Any) -> dict[Any, Any]:
    """A frame's columns by class. Where they are only numbered, as in a matrix, `labels` names them."""
    columns = columns_of(frame)
    given = [] if labels is None else list(map(str, labels))
    positions = list(map(str, range(len(columns))))
    if list(map(str, columns)) != positions or len(given) != len(positions) or given == positions:
        return columns
    if set(given) == set(positions):
        raise OptionError(
            t"The columns of {name!r} are numbered from 0, and {option('labels')} lists those numbers in"
            t" another order, so it is unclear which class each column holds. Pass the frame's"
            t" .to_numpy() to follow {option('labels')}, or leave {option('labels')} out to follow the"
            t" columns' names."
        )
    return dict(zip(labels, columns.values(), strict=True))


def _label_columns(request: Request, reader: Reader) -> tuple[list[Any], Array, list[Column]]:
    """Multilabel targets: a column for each label."""
    y_true = request.y_true
    if reader.are_names(y_true):
        sources = {name: name for name in y_true}
    elif is_frame(y_true):
        sources = _frame_columns("y_true", y_true, request.labels)
    else:
        matrix = matrix_columns("y_true", y_true)
        if not matrix:
            raise InputError(
                f"Multilabel targets must be a frame or a dense matrix; got {type(y_true).__name__}."
            )
        names = range(len(matrix)) if request.labels is None else request.labels
        if len(names) != len(matrix):
            raise OptionError(
                t"{option('labels')} has {len(names)} names, but {option('y_true')} has {len(matrix)}"
                t" columns."
            )
        sources = dict(zip(names, matrix, strict=True))
    labels = list(sources if request.labels is None else request.labels)
    if set(labels) != set(sources):
        raise OptionError(
            t"{option('labels')} must list the columns of {option('y_true')}, which are {listing(sources)}."
        )
    columns = [reader.read(f"y_true[{label!r}]", sources[label]) for label in labels]
    return labels, np.array([read_positive(column, request.pos_label) for column in columns]), columns


def _class_column(request: Request, reader: Reader) -> tuple[list[Any], Array, list[Column]]:
    """Multiclass targets: one column of classes."""
    if request.pos_label is not None:
        raise OptionError(
            t"{option('pos_label')} has no meaning with {option('multi_class')}: each class is positive"
            t" in turn."
        )
    column = reader.read("y_true", request.y_true)
    codes, keys = segment_codes({"class": column})
    found = list(keys["class"].tolist())[: None if column.missing is None else -1]
    if len(found) < 2:
        raise messages.one_class(column.name, f"every label is {listing(found)}")
    if len(found) > (most := MAX_PAIRED_CLASSES if request.multi_class == "ovo" else MAX_CLASSES):
        raise InputError(f"{column.name!r} has {len(found):,} classes, and the limit is {most:,}.")
    found = [int(label) if isinstance(label, float) and label.is_integer() else label for label in found]
    labels = found if request.labels is None else list(request.labels)
    if set(labels) != set(found) or len(labels) != len(found):
        raise InputError(
            t"{option('labels')} must list each class in {column.name!r} once: it has {listing(labels)},"
            t" and the data have {listing(found)}."
        )
    return labels, np.array([codes == found.index(label) for label in labels]), [column]


def class_sources(model: str, source: Any, labels: list[Any], in_order: bool, reader: Reader) -> list[Any]:
    """One model's array or column name for each class."""
    if isinstance(source, str) and CLASS in source:
        return [source.replace(CLASS, str(label)) for label in labels]
    if reader.are_names(source) and {str(label) for label in labels} <= set(map(str, source)):
        source = {name: name for name in source}
    if is_frame(source):
        source = _frame_columns(model, source, labels if in_order else None)
    if isinstance(source, Mapping):
        columns = {str(name): column for name, column in source.items()}
        if absent := [label for label in labels if str(label) not in columns]:
            raise InputError(f"{model!r} has no column for {listing(absent)}, only {listing(columns)}.")
        return [columns[str(label)] for label in labels]
    matrix = source if reader.are_names(source) else matrix_columns(model, source)
    if len(matrix) != len(labels):
        raise InputError(
            t"{model!r} needs a score for each of the {len(labels)} classes: a pattern such as"
            t' "rf_{{class}}", a frame with a column named for each class, or an array with'
            t" {option('labels')}."
        )
    if not in_order:
        raise OptionError(t"Pass {option('labels')}, to say which class each column of {model!r} belongs to.")
    return list(matrix)


def read_classes(request: Request, reader: Reader, multilabel: bool) -> Targets:
    check_choice("multi_class", request.multi_class, ("ovr", None) if multilabel else ("ovr", "ovo"))
    averages = ("macro", "weighted") if request.multi_class == "ovo" else ("macro", "weighted", "micro", None)
    check_choice(
        t"{option('average')}, with {option('multi_class', request.multi_class)},", request.average, averages
    )
    labels, members, columns = (_label_columns if multilabel else _class_column)(request, reader)
    named = reader.are_names(request.y_true) or is_frame(request.y_true)
    in_order = request.labels is not None or (multilabel and not named)
    scores = request.scores
    if reader.are_names(scores) and all(CLASS in str(name) for name in scores):
        pairs = [(pattern_name(pattern), pattern) for pattern in scores]
    else:
        pairs = list(scores.items()) if isinstance(scores, Mapping) else [(pattern_name(scores), scores)]
    models = distinct_models(pairs)
    reverse = reversed_models(request.reverse, list(models))
    by_class: list[dict[str, Score]] = [{} for _ in labels]
    for model, source in models.items():
        for place, item in enumerate(class_sources(model, source, labels, in_order, reader)):
            columns.append(reader.read(f"{model}[{labels[place]!r}]", item))
            by_class[place][model] = to_score(columns[-1], model in reverse)
    scheme = "multilabel" if multilabel else str(request.multi_class)
    classes = Classes(columns[0].name, members[0], labels, members, by_class, scheme, request.average)
    if multilabel and request.nan_policy == "omit" and any(column.missing is not None for column in columns):
        classes, columns = _omit_cells(classes, columns)
    return Targets(classes, classes.scores[0], columns)


def _omit_cells(classes: Classes, columns: list[Column]) -> tuple[Classes, list[Column]]:
    """Leave out a row only for those labels whose value or score it lacks.

    A row that lacks them all is left out altogether. `columns` holds the labels' columns, and then each
    model's, in the same order.
    """
    count, size = classes.members.shape
    observed = np.ones((count, size), np.bool_)
    for place, column in enumerate(columns):
        if column.missing is not None:
            observed[place % count] &= ~column.missing
    scores = [  # an unused cell takes the value of a used one, so that checks of the range can ignore it
        {model: score.take(np.where(seen, np.arange(size), seen.argmax())) for model, score in own.items()}
        for seen, own in zip(observed, classes.scores, strict=True)
    ]
    kept = replace(classes, members=classes.members & observed, scores=scores, observed=observed)
    return kept, [replace(columns[0], missing=observed.sum(axis=0) == 0)]


def pattern_name(source: Any) -> str:
    return (source.replace(CLASS, "").strip("_-. ") if isinstance(source, str) else "") or "score"
