"""The one validator. It turns a request into a sample, or raises an error that names the cause."""

from dataclasses import replace
from typing import Any

import numpy as np

from compare_auc.arrays import Array
from compare_auc.errors import InputError, OptionError, option
from compare_auc.inputs import messages
from compare_auc.inputs.columns import Column, Reader
from compare_auc.inputs.copies import expand_copies
from compare_auc.inputs.keys import (
    Segments,
    bounds_of,
    group_codes,
    read_keys,
    segment_codes,
    stable_order,
)
from compare_auc.inputs.long_layout import Long, widened
from compare_auc.inputs.outcomes.binary import read_binary
from compare_auc.inputs.outcomes.class_columns import is_multilabel, read_classes
from compare_auc.inputs.outcomes.outcome import OutcomeSource, Targets
from compare_auc.inputs.outcomes.predicted_labels import read_with_calls
from compare_auc.inputs.request import Request
from compare_auc.inputs.sample import Sample
from compare_auc.inputs.scores import to_numbers
from compare_auc.inputs.stacking import is_stacked
from compare_auc.limits import MAX_FOLDS, MAX_ROWS, MAX_SEGMENT_FOLDS


def read_sample(request: Request, *, check_outcome: bool = True) -> Sample:
    """Check and convert everything that a call was given about its rows.

    A caller whose result may be defined on one class alone turns off `check_outcome`.
    """
    request = widened(request) if isinstance(request.scores, Long) else request
    reader = Reader(request.data)
    request, copy_groups = expand_copies(request, reader.names)
    targets = _read_targets(request, reader)
    outcome, size = targets.outcome, len(targets.outcome.positive)
    if size == 0:
        raise messages.no_rows()
    if size > MAX_ROWS:
        raise InputError(
            f"The limit in memory is {MAX_ROWS:,} rows. Pass a DuckDB relation or a Spark frame."
        )
    keys = _segment_keys(request, reader)
    design = _read_weights(request, reader) | _read_groups(request, reader)
    sample = Sample(
        outcome,
        targets.scores,
        np.array([0, size]),
        Segments(np.zeros(1, np.int64)),
        source_index=reader.index,
        copy_groups=copy_groups,
        **design,
    )
    missing = missing_rows(targets.columns, request.nan_policy)
    segmentation = segment_codes(keys) if keys else None
    if request.takes_cluster and sample.cluster is None:
        _check_not_stacked(sample, request, reader, None if segmentation is None else segmentation[0])
    sample = _arrange(sample, missing, segmentation)
    if len(sample) == 0:
        raise messages.no_rows()
    if check_outcome:
        sample.outcome.check(sample)
    return sample.outcome.arranged(sample)


def _read_targets(request: Request, reader: Reader) -> Targets:
    if isinstance(request.y_true, OutcomeSource):
        return request.y_true.read(request, reader)
    if request.calls:
        return read_with_calls(request, reader)
    multilabel = is_multilabel(request.y_true, reader)
    if multilabel or request.multi_class is not None:
        return read_classes(request, reader, multilabel)
    return read_binary(request, reader)


def missing_rows(columns: list[Column], nan_policy: str) -> Array | None:
    """The rows to omit, if the policy allows it."""
    missing = None
    for column in columns:
        if column.missing is not None:
            if nan_policy == "raise":
                raise messages.missing_values(column.name, int(column.missing.sum()), column.first_missing())
            missing = column.missing if missing is None else missing | column.missing
    return missing


def bad_weights(option: str, values: Array) -> Array:
    bad = (values < 0) | np.isinf(values)
    return bad | (values > np.floor(values)) if option == "counts" else bad


def _read_weight(option: str, source: Any, reader: Reader) -> Array:
    column = reader.read(option, source)
    if column.missing is not None:
        raise messages.missing_design(option, column.name, int(column.missing.sum()), column.first_missing())
    values = to_numbers(column)
    if (bad := bad_weights(option, values)).any():
        raise messages.bad_weights(option, column.name, int(bad.sum()), int(bad.argmax()))
    return values


def _read_weights(request: Request, reader: Reader) -> dict[str, Any]:
    weights = counts = None
    if request.counts is not None:
        weights = counts = _read_weight("counts", request.counts, reader).copy()
    if request.sample_weight is not None:
        given = _read_weight("sample_weight", request.sample_weight, reader)
        given = given / (given.max() or 1)  # the scale is irrelevant, and now no square overflows
        weights = given if counts is None else given * counts
    return {"weights": weights, "counts": counts, "weighted": request.sample_weight is not None}


def _read_groups(request: Request, reader: Reader) -> dict[str, Any]:
    given = {"cluster": request.cluster, "fold": request.fold}
    groups = {
        name: group_codes(name, read_keys(name, keys, reader))
        for name, keys in given.items()
        if keys is not None
    }
    if "fold" in groups:
        check_fold_count(groups["fold"].max() + 1)
    return groups


def check_fold_count(folds: int, segments: int = 1) -> None:
    if folds > MAX_FOLDS:
        raise InputError(f"There are {folds:,} folds, and the limit is {MAX_FOLDS:,}.")
    if segments * folds > MAX_SEGMENT_FOLDS:
        raise InputError(
            f"Segments x folds is over the limit of {MAX_SEGMENT_FOLDS:,}. Analyse fewer at a time."
        )


def _check_not_stacked(sample: Sample, request: Request, reader: Reader, segment: Array | None) -> None:
    """Raise if the cases repeat. Segments are analysed apart, so the largest one is examined by itself."""
    has_repeat_column = request.fold is not None and len(read_keys("fold", request.fold, reader)) > 1
    rows = slice(None) if segment is None else np.flatnonzero(segment == np.bincount(segment).argmax())
    if has_repeat_column or is_stacked(sample, rows):
        raise messages.stacked_rows()


def _segment_keys(request: Request, reader: Reader) -> dict[str, Column]:
    keys = {} if request.by is None else read_keys("by", request.by, reader)
    for name, source in {"between": request.between, "grade": request.grade}.items():
        last = {} if source is None else read_keys(name, source, reader)
        if len(last) > 1 or last.keys() & keys.keys():
            raise OptionError(t"{option(name)} must be one column, and not one of those in {option('by')}.")
        keys |= last
    return keys


def _arrange(
    sample: Sample, missing: Array | None, segmentation: tuple[Array, dict[str, Any]] | None
) -> Sample:
    """Leave out rows that are missing or have no weight, and sort the rest by segment."""
    left_out = missing
    if sample.weights is not None and not sample.weights.all():
        left_out = sample.weights == 0 if missing is None else missing | (sample.weights == 0)
    if left_out is None and segmentation is None:
        return sample
    codes, values = segmentation or (np.zeros(len(sample), np.int64), {})
    count = int(codes.max()) + 1
    dropped = np.zeros(count, np.int64)
    if missing is not None:
        copies = None if sample.counts is None else sample.counts[missing]
        dropped = np.bincount(codes[missing], copies, count).astype(np.int64)
    rows = stable_order(codes, count)
    if left_out is not None:
        rows, codes = rows[~left_out[rows]], codes[~left_out]
    if sample.fold is not None:
        check_fold_count(sample.fold.max() + 1, count)
    return replace(
        sample.take(rows, bounds_of(codes, count)), segments=Segments(dropped, values), source_rows=rows
    )
