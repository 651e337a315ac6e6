"""Read each model's own calls: a column of predicted labels, or its top class from a matrix of scores."""

import numbers
from dataclasses import replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, check_choice, listing, option
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Column, Reader, is_array
from compare_auc.inputs.outcomes.binary import positive_label, read_binary, used_labels
from compare_auc.inputs.outcomes.class_columns import is_multilabel, read_classes
from compare_auc.inputs.outcomes.label_coding import is_miscoded
from compare_auc.inputs.outcomes.outcome import Targets
from compare_auc.inputs.outcomes.predicted import BinaryWithCalls, Calls, Predicted
from compare_auc.inputs.outcomes.top_class import is_matrix, name_callers, read_top_class, whole_calls
from compare_auc.inputs.request import Default, Request
from compare_auc.inputs.scores import Score, reversed_models, to_numbers
from compare_auc.limits import MAX_CLASSES

_GIVE_A_THRESHOLD = "To judge scores, give a threshold, as in accuracy(threshold=0.5)."


def read_with_calls(request: Request, reader: Reader) -> Targets:
    """Read the calls, and also the scores if another metric needs them."""
    if is_multilabel(request.y_true, reader):
        raise OptionError(f"With several labels a row, a model has no top class. {_GIVE_A_THRESHOLD}")
    if request.calls == "only":
        return _read_calls(request, reader)
    scored: Any
    if request.multi_class is None:
        scored, scores, columns = read_binary(request, reader)
        predicted: Any = _read_calls(request, reader).outcome
        return Targets(BinaryWithCalls(scored.name, scored.positive, predicted), scores, columns)
    scored, scores, columns = read_classes(request, reader, multilabel=False)
    return Targets(replace(scored, predicted=_read_calls(request, reader).outcome), scores, columns)


def _read_calls(request: Request, reader: Reader) -> Targets:
    check_choice("multi_class", request.multi_class, ("ovr", "ovo", None))
    check_choice("average", request.average, ("macro", "weighted", "micro", None))
    truth = reader.read("y_true", request.y_true)
    true_labels = _distinct(truth)
    known = true_labels if request.labels is None else _listed(request.labels, true_labels, truth.name)
    if not true_labels:
        raise messages.no_rows()
    _check_count(known, truth.name)
    models = name_callers(request, known, reader)
    reverse = reversed_models(request.reverse, list(models))
    labelled = {name: reader.read(name, one) for name, one in models.items() if not is_matrix(one, reader)}
    if backwards := [name for name in labelled if name in reverse]:
        raise OptionError(
            t"{option('reverse')} is for scores, and {listing(backwards)} holds predicted labels."
        )
    others = [label for column in labelled.values() for label in _other_labels(column, known, request)]
    labels = known + _in_order(list(dict.fromkeys(others)))
    if labels in ([0], [-1]) and request.multi_class is None and request.average is Default.AVERAGE:
        labels.append(True if labels[0] is False else 1)  # the positive class, which no row has
    _check_count(labels, "The predicted labels")
    columns, calls = [truth, *labelled.values()], dict[str, Calls]()
    for model in models:
        if model in labelled:
            calls[model] = whole_calls(_places(labelled[model], labels), len(labels))
        else:
            calls[model], own = read_top_class(model, models, (known, len(labels)), request, reader)
            columns += own
    actual = _places(truth, labels)
    if others:
        counts = (
            np.ones(len(actual))
            if request.counts is None
            else to_numbers(reader.read("counts", request.counts))
        )
        for column in labelled.values():
            _check_coding(truth, column, labels, len(known), counts)
    average, focus = _average(request, truth.name, true_labels, labels)
    outcome = Predicted(
        truth.name,
        actual == (focus or 0),
        labels,
        actual,
        np.array([own.codes for own in calls.values()]),
        {model: own.shares for model, own in calls.items()},
        average,
        None if focus is None else np.full(len(actual), focus, np.int16),
    )
    return Targets(outcome, {model: Score(own.codes) for model, own in calls.items()}, columns)


def _in_order(labels: list[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:  # text beside numbers
        return sorted(labels, key=str)


def _distinct(column: Column) -> list[Any]:
    """The labels that occur in a column, in order."""
    found = [int(x) if isinstance(x, float) and x.is_integer() else x for x in used_labels(column)[2]]
    return found if column.ordered else _in_order(found)


def _places(column: Column, labels: list[Any]) -> Array:
    """Each row's place in `labels`. A row with a missing label gets any place."""
    codes, levels = column.coded()
    place = {label: number for number, label in enumerate(labels)}
    return np.array([*(place.get(level, 0) for level in levels.tolist()), 0], np.int64)[codes]


def _listed(given: Any, found: list[Any], name: str) -> list[Any]:
    labels = [x.item() if isinstance(x, np.generic) else x for x in given] if is_array(given) else []
    if not set(found) <= set(labels) or len(set(labels)) < len(labels):
        raise InputError(
            t"{option('labels')} must list each class in {name!r} once: it has {listing(labels) or 'none'},"
            t" and the data have {listing(found)}."
        )
    return labels


def _check_count(labels: list[Any], name: str) -> None:
    if len(labels) > MAX_CLASSES:
        raise InputError(f"{name}: there are {len(labels):,} classes, and the limit is {MAX_CLASSES:,}.")


def _other_labels(column: Column, known: list[Any], request: Request) -> list[Any]:
    """The predicted labels that are not among the known classes, unless they look like a mistake."""
    found, classes = _distinct(column), set(known)
    others = [label for label in found if label not in classes]
    if not others:
        return others
    problem = (
        f"{column.name!r} must hold predicted labels, but has {listing(others, 3)}, and the classes are"
        f" {listing(known)}."
    )
    numeric = [label for label in others if isinstance(label, numbers.Number)]
    has_two = len(known) <= 2 < len(known) + len(others) and request.multi_class is None
    if any(not isinstance(label, numbers.Integral) for label in numeric):
        several = ' Or give a score for each class, as in the pattern "rf_{class}".' * (len(known) > 2)
        raise InputError(f"{problem} No cut-off is guessed. {_GIVE_A_THRESHOLD}{several}")
    spellings = {_spelling(label) for label in known}
    if any(_spelling(label) in spellings for label in others):
        raise InputError(f"{problem} Give both columns the same spelling and type.")
    if request.labels is not None or (numeric and has_two) or (len(others) == len(found) and len(known) > 1):
        raise InputError(
            t"{problem} All its labels are {listing(found)}. If they are classes too, list all the"
            t" classes in {option('labels')}. {_GIVE_A_THRESHOLD}"
        )
    return others


def _check_coding(truth: Column, column: Column, labels: list[Any], class_count: int, counts: Array) -> None:
    """Refuse predicted labels that number the classes differently, as `argmax` does for classes 1 to K."""
    used = counts > 0
    for missing in (truth.missing, column.missing):
        if missing is not None:
            used &= ~missing
    actual = _places(truth, labels)[used]
    predicted = _places(column, labels)[used]
    if is_miscoded(labels, class_count, actual, predicted, counts[used]):
        raise InputError(
            t"{column.name!r} has the predicted labels {listing(_distinct(column))}, but {truth.name!r} has"
            t" the labels {listing(labels[:class_count])}, so the two seem to number the classes differently."
            t" Map class indices, such as those of argmax, to the true labels. If the labels are correct,"
            t" list all the classes in {option('labels')}."
        )


def _spelling(label: Any) -> str:
    return (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip().casefold()


def _average(request: Request, name: str, true: list[Any], labels: list[Any]) -> tuple[str | None, Any]:
    """How an F-score is averaged, and the place of the positive class if there is one."""
    plain = request.multi_class is None and request.average is Default.AVERAGE
    if request.pos_label is not None:
        if not plain or len(true) > 2:
            raise OptionError(
                t"{option('pos_label')} is for two classes, without {option('multi_class')} or"
                t" {option('average')}. Otherwise each class is positive in turn."
            )
        pair = true if len(true) == 2 else labels
        return "binary", labels.index(positive_label(name, pair, request.pos_label))
    if not plain or len(labels) > 2:
        return request.average and str(request.average), None
    return "binary", labels.index(1) if set(labels) in ({1}, {0, 1}, {-1, 1}) else None
