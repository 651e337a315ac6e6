"""Assemble result columns into a plain, tidy DataFrame."""

import functools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from compare_auc.arrays import Array
from compare_auc.errors import InputError, option
from compare_auc.glossary import COLUMNS
from compare_auc.inference.estimate_columns import Columns
from compare_auc.inputs.outcomes.binary import require_binary
from compare_auc.inputs.sample import Sample
from compare_auc.kernels.threads import count_workers, each
from compare_auc.limits import MAX_RESULT_ROWS
from compare_auc.metrics.scored import Scored

_PLACE = {name: place for place, name in enumerate(COLUMNS)}
_FEW_ROWS = 16  # under this, pandas' own overhead outweighs the data
_header = functools.lru_cache(maxsize=64)(pd.Index)


@functools.lru_cache(maxsize=1024)
def _text_array(values: tuple[str, ...]) -> Any:
    """pandas takes longer to infer one text column than a small comparison takes, so remember them."""
    return pd.Series(values).array


def coded_text(names: Sequence[str], codes: Array) -> Any:
    """A long text column with few distinct values."""
    return _text_array(tuple(names)).take(codes)


def _column(values: Any, size: int) -> Any:
    """Give a column its full length. Short text columns come from the cache, so the frame must copy them."""
    is_short = size < _FEW_ROWS
    if isinstance(values, str):
        return _text_array((values,) * size) if is_short else coded_text([values], np.zeros(size, np.intp))
    if isinstance(values, np.ndarray):
        if is_short and size and values.dtype == object and all(isinstance(value, str) for value in values):
            return _text_array(tuple(values))
        return values
    return np.array([values]).repeat(size) if np.isscalar(values) else values


def tidy(keys: Mapping[str, Any], segment: Array, columns: Columns, *, ordered: bool = True) -> pd.DataFrame:
    """Segment keys (with `by_` in front if they clash), then the columns in the glossary's order."""
    frame = {
        f"by_{name}" if name in columns else name: _key_column(values, segment)
        for name, values in keys.items()
    }
    names, size = sorted(columns, key=_PLACE.__getitem__) if ordered else columns, len(segment)
    frame |= {name: _column(columns[name], size) for name in names}
    header = _header(tuple(frame)).view()
    if size < _FEW_ROWS and (result := _from_blocks(list(frame.values()), header)) is not None:
        return result
    # Numbering the columns, and naming them from a cache, saves pandas inferring the type of the names.
    result = pd.DataFrame(dict(enumerate(frame.values())), pd.RangeIndex(size), copy=size < _FEW_ROWS)
    result.columns = header
    return result


def _from_blocks(columns: list[Any], header: pd.Index) -> pd.DataFrame | None:
    """A frame of numbers and text, by pandas' public constructor for libraries; None for any other.

    The usual constructor's checks take a quarter of the time of a small comparison.
    """
    blocks, by_type = [], defaultdict(list)
    for place, values in enumerate(columns):
        if type(values) is np.ndarray and values.dtype.kind in "biuf":
            by_type[values.dtype].append(place)
        elif type(values) is pd.arrays.ArrowStringArray:
            blocks.append((values.copy(), np.array([place])))
        else:
            return None
    blocks += [(np.array([columns[i] for i in places]), np.array(places)) for places in by_type.values()]
    return pd.api.internals.create_dataframe_from_blocks(blocks, pd.RangeIndex(len(columns[0])), header)


def _key_column(values: Any, segment: Array) -> Any:
    return pd.Series(values).infer_objects().array.take(segment)


def stack(
    keys: Mapping[str, Any], blocks: Sequence[tuple[Array, Columns]], *, ordered: bool = True
) -> pd.DataFrame:
    """Join blocks of rows, such as one for each metric, into one frame in order of segment."""
    if len(blocks) == 1:
        return tidy(keys, *blocks[0], ordered=ordered)
    segment = np.concatenate([own for own, _ in blocks])
    order, columns = np.argsort(segment, kind="stable"), {}
    for name in dict.fromkeys(name for _, block in blocks for name in block):
        parts = [(block.get(name, np.nan), len(own)) for own, block in blocks]
        filled = [np.full(size, value, object if isinstance(value, str) else None) for value, size in parts]
        columns[name] = np.concatenate(filled)[order]
    return tidy(keys, segment[order], columns, ordered=ordered)


def check_result_size(sample: Sample, rows_per_model: int, unit: str) -> None:
    """Refuse a result of more than `MAX_RESULT_ROWS` rows, before any is computed."""
    row_count = len(sample.segments) * len(sample.scores) * rows_per_model
    if row_count > MAX_RESULT_ROWS:
        raise InputError(
            t"{len(sample.segments):,} segment(s) x {len(sample.scores):,} model(s) x {rows_per_model:,}"
            t" {unit} is {row_count:,} result rows, and the limit is {MAX_RESULT_ROWS:,}. Use fewer {unit},"
            t" fewer models, or fewer segments in {option('by')}."
        )


def per_model(
    sample: Sample,
    columns_of: Callable[[Scored, int], Columns],
    workers: int | None = None,
    *,
    binary: bool = True,
    view: Callable[[int, str], Scored] | None = None,
) -> pd.DataFrame:
    """Rows for each segment and model, from a function of the model's scores and the segment's number.

    On an engine, `view` gives those scores in place of the sample.
    """
    if binary:
        require_binary(sample, "This call")
    jobs = [
        (segment, model) for segment in range(len(sample.segments)) for model in range(len(sample.scores))
    ]
    jobs = [job for job in jobs if sample.bounds[job[0] + 1] > sample.bounds[job[0]]]

    def one(job: tuple[int, int]) -> Columns:
        with np.errstate(divide="ignore", invalid="ignore"):
            segment, model = job[0], sample.models[job[1]]
            return columns_of(view(segment, model) if view else Scored(sample.only(segment), model), segment)

    blocks = each(one, jobs, count_workers(workers, len(sample) / len(sample.segments)))
    sizes = [len(next(iter(block.values()))) for block in blocks]
    segment, model = (np.repeat(codes, sizes) for codes in zip(*jobs, strict=True))
    columns = {"model": coded_text(sample.models, model)}
    for name in list(blocks[0]):
        parts = [block.pop(name) for block in blocks]  # so that a long curve is not held twice
        columns[name] = np.concatenate(parts) if np.ndim(parts[0]) else np.repeat(parts, sizes)
    return tidy(sample.segments.keys, segment, columns, ordered=False)
