"""Find a model's top class in each row, from its score for each class."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import sparse

from compare_auc.arrays import Array
from compare_auc.errors import InputError, listing, option
from compare_auc.inputs.columns import Column, Reader, column_names, is_frame
from compare_auc.inputs.copies import CLASS
from compare_auc.inputs.outcomes.binary import is_two_probabilities
from compare_auc.inputs.outcomes.class_columns import class_sources, has_several_columns, pattern_name
from compare_auc.inputs.outcomes.classes import pooled_score
from compare_auc.inputs.outcomes.predicted import Calls
from compare_auc.inputs.request import Request
from compare_auc.inputs.scores import distinct_models, name_models, reversed_models, to_score


def _is_pattern(source: Any) -> bool:
    return isinstance(source, str) and CLASS in source


def is_matrix(source: Any, reader: Reader) -> bool:
    """Whether a model is given as a score for each class, and not as one column."""
    return (
        _is_pattern(source)
        or isinstance(source, Mapping)
        or reader.are_names(source)
        or has_several_columns(source)
    )


def name_callers(request: Request, labels: list[Any], reader: Reader) -> dict[str, Any]:
    """Each model's name and source. Columns that are named for the classes are together one model."""
    scores = request.scores
    if isinstance(scores, Mapping):
        return name_models(scores, reader)
    if is_frame(scores) or reader.are_names(scores):
        names = list(map(str, column_names(scores) if is_frame(scores) else scores))
        numbered = request.labels is not None and names == list(map(str, range(len(labels))))
        if numbered or set(map(str, labels)) <= set(names):
            return {"score": scores}
    return distinct_models(
        [
            (pattern_name(source) if _is_pattern(source) else name, source)
            for name, source in name_models(scores, reader).items()
        ]
    )


def whole_calls(codes: Array, n_classes: int) -> Calls:
    """Calls with no ties."""
    return Calls(codes, sparse.csr_array(sparse.identity(n_classes)))


def read_top_class(
    model: str, models: dict[str, Any], classes: tuple[list[Any], int], request: Request, reader: Reader
) -> tuple[Calls, list[Column]]:
    """A model's calls, and the columns that they came from.

    `classes` holds the classes that it scores, and the number of all the classes, of which those come first.
    """
    labels, n_classes = classes
    if request.labels is None and len(labels) == 2 and is_two_probabilities(models[model]):
        sources = [models[model][:, sorted(labels).index(label)] for label in labels]
    else:
        sources = class_sources(model, models[model], labels, request.labels is not None, reader)
        if request.labels is None:
            refuse_other_classes(model, _other_columns(model, models, labels, request, reader))
    columns = [reader.read(f"{model}[{label!r}]", one) for label, one in zip(labels, sources, strict=True)]
    values = pooled_score(model, list(map(to_score, columns))).values.reshape(len(labels), -1)
    lowest = model in reversed_models(request.reverse, list(models))
    return _shared_calls(values == (values.min(axis=0) if lowest else values.max(axis=0)), n_classes), columns


def _shared_calls(is_top: Array, n_classes: int) -> Calls:
    """The calls, from a classes x rows table that marks each row's top classes."""
    calls, tied = whole_calls(is_top.argmax(axis=0), n_classes), is_top.sum(axis=0) > 1
    if not tied.any():
        return calls
    packed, own = np.unique(np.packbits(is_top[:, tied].T, axis=1), axis=0, return_inverse=True)
    sets = np.unpackbits(packed, axis=1, count=n_classes)
    calls.codes[tied] = n_classes + own.ravel()
    shares = sparse.csr_array(sets / sets.sum(axis=1, keepdims=True))
    return Calls(calls.codes, sparse.csr_array(sparse.vstack([calls.shares, shares])))


def _other_columns(
    model: str, models: dict[str, Any], labels: list[Any], request: Request, reader: Reader
) -> list[str]:
    """The columns that may hold this model's scores for classes that no row has."""
    source = models[model]
    if not _is_pattern(source):
        named = is_frame(source) or isinstance(source, Mapping)
        names = map(str, column_names(source) if named else source)
        return [name for name in names if name not in set(map(str, labels))]
    given = [
        one for value in vars(request).values() if isinstance(value, str | list) for one in _names(value)
    ]
    used = {
        name.replace(CLASS, str(label)) for one in models.values() for name in _names(one) for label in labels
    }
    return [
        name
        for name in matching(source, reader.names)
        if name not in used and name not in given and _holds_numbers(reader.lookup(name))
    ]


def _names(value: Any) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    return [name for name in listed if isinstance(name, str)]


def _holds_numbers(column: Any) -> bool:
    return pd.api.types.infer_dtype(np.asarray(column)) not in ("string", "date", "datetime", "datetime64")


def matching(pattern: str, names: Iterable[Any]) -> list[str]:
    """The names that fit a pattern, with anything in place of the class."""
    form = re.compile(".+".join(map(re.escape, pattern.split(CLASS))))
    return [name for name in names if isinstance(name, str) and form.fullmatch(name)]


def refuse_other_classes(model: str, columns: list[str]) -> None:
    """To leave out a class that no row has would hide the rows on which the model wrongly calls it."""
    if columns:
        raise InputError(
            t"{model!r} also has the columns {listing(columns)}, which may be scores for classes that no row"
            t" has. Its top class depends on them, so list all of its classes in {option('labels')}."
        )
