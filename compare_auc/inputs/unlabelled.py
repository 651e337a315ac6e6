"""Read scores that have no labels: two samples with the edges of their bins, or rows to recalibrate."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, listing, option
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Column, Reader, columns_of, is_frame, to_column
from compare_auc.inputs.keys import read_keys, segment_codes
from compare_auc.inputs.request import Request
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import Score, name_models, to_numbers, to_score
from compare_auc.inputs.validate import missing_rows
from compare_auc.limits import MAX_BANDS


def paired_models(before: dict[str, Any], after: dict[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Each model's expected and actual scores. Lone models are paired whatever their names."""
    if len(before) == len(after) == 1:
        after = dict(zip(before, after.values(), strict=True))
    if before.keys() != after.keys():
        raise InputError(f"expected has the models {listing(before)}, but actual has {listing(after)}.")
    return {model: (before[model], after[model]) for model in before}


def read_edges(edges: Any) -> Array:
    """The edges between bins. The outer bins are open, so infinite edges add nothing."""
    column = to_column("edges", edges)
    values = to_numbers(column)
    if column.missing is not None or not 0 < len(values) < MAX_BANDS or (values[1:] <= values[:-1]).any():
        raise OptionError(
            t"{option('edges')} must be 1 to {MAX_BANDS - 1:,} increasing numbers; got [{listing(values)}]."
        )
    return values[np.isfinite(values)]


def written_as_numbers(values: Any) -> Array:
    """Which values are spelt as numbers, with either decimal mark."""
    return np.asarray(
        pd.Index(values).astype(str).str.fullmatch(r"\s*[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+|%)?\s*")
    )


def read_unlabelled(sample: Any, nan_policy: str) -> tuple[dict[str, Score], int]:
    """Each model's scores, and the number of rows that were dropped."""
    reader = Reader()
    if isinstance(sample, list | tuple):
        reader.size = len(sample)
    columns = {name: reader.read(name, source) for name, source in name_models(sample, reader).items()}
    missing = missing_rows(list(columns.values()), nan_policy)
    if reader.size == 0 or (missing is not None and missing.all()):
        raise messages.no_rows()
    kept = slice(None) if missing is None else ~missing
    scores = {name: score_or_categories(column).take(kept) for name, column in columns.items()}
    return scores, 0 if missing is None else int(missing.sum())


def score_or_categories(column: Column) -> Score:
    """Text is taken as categories, unless it may be scores that were never converted."""
    if column.levels is None:
        return to_score(column)
    if not column.categorical:
        if not any(isinstance(level, str) for level in column.levels):
            return to_score(column)
        if (numeric := written_as_numbers(column.levels)).any():
            raise InputError(
                f"{column.name!r} is text, but holds numbers such as {listing(column.levels[numeric], 3)}."
                ' Convert scores to numbers, or categories with .astype("category").'
            )
    return to_score(replace(column, ordered=True))


class RowsToScore(NamedTuple):
    """Rows whose scores are to be recalibrated. They need no labels."""

    scores: dict[str, Score]
    present: dict[str, Array]  # for each model, the rows that have a score
    segment: Array  # each row's, among those of the sample that was fitted
    index: Any


def read_own_rows(request: Request, sample: Sample) -> RowsToScore:
    """Every row of the request, with those that the sample leaves out for want of a label or a weight."""
    reader = Reader(request.data)
    reader.read("y_true", request.y_true)
    keys = {} if request.by is None else read_keys("by", request.by, reader)
    return _to_score(name_models(request.scores, reader), keys, reader, sample, "omit")


def read_new_rows(new: Any, request: Request, sample: Sample) -> RowsToScore:
    """The rows of `new`, whose columns are found by the names of the models, or of their own columns."""
    if not (isinstance(new, Mapping) or is_frame(new)):
        if len(sample.scores) > 1 or sample.segments.keys:
            raise InputError(
                t"{option('new')} must be a mapping or a frame with the columns"
                t" {listing([*sample.models, *sample.segments.keys])}."
            )
        new = {sample.models[0]: new}
    columns = {str(name): column for name, column in columns_of(new).items()}
    if isinstance(request.scores, Mapping):
        named = {str(name): source for name, source in request.scores.items() if isinstance(source, str)}
        columns = {name: columns[source] for name, source in named.items() if source in columns} | columns
    if absent := [name for name in (*sample.models, *sample.segments.keys) if name not in columns]:
        raise InputError(t"{option('new')} lacks the columns {listing(absent)}. It has {listing(columns)}.")
    reader = Reader()
    keys = {name: reader.read(name, columns[name]) for name in sample.segments.keys}
    return _to_score(
        {name: columns[name] for name in sample.models}, keys, reader, sample, request.nan_policy
    )


def _to_score(
    models: dict[str, Any], keys: dict[str, Column], reader: Reader, sample: Sample, nan_policy: str
) -> RowsToScore:
    columns = {name: reader.read(name, source) for name, source in models.items()}
    missing_rows(list(columns.values()), nan_policy)
    size = len(next(iter(columns.values())).values)
    segment = np.zeros(size, np.int64)
    if keys:
        codes, values = segment_codes(keys)
        known, own = (
            pd.MultiIndex.from_frame(pd.DataFrame(x).astype(object)) for x in (sample.segments.keys, values)
        )
        if ((places := known.get_indexer(own)) < 0).any():
            raise InputError(
                t"{option('new')} has segments that were not fitted: {listing(own[places < 0])}."
            )
        segment = places[codes]
    present = {
        name: np.ones(size, np.bool_) if one.missing is None else ~one.missing
        for name, one in columns.items()
    }
    return RowsToScore({name: to_score(one) for name, one in columns.items()}, present, segment, reader.index)
